"""Smooth random fields."""

import cv2
import numpy as np

from rtseg.arrays import Floats


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cell_px: float) -> Floats:
    """float32 of `shape`, with a spread near 1, that varies over about `cell_px` pixels."""
    height, width, *channels = shape
    cells = (round(height / cell_px) + 2, round(width / cell_px) + 2, *channels)
    coarse = rng.standard_normal(cells, np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
