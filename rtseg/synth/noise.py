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


def fractal_noise(
    rng: np.random.Generator, shape: tuple[int, ...], cell_px: float, octaves: int = 4
) -> Floats:
    """Smooth noise with finer and fainter copies added."""
    noise = np.zeros(shape, np.float32)
    for octave in range(octaves):
        noise += 0.8 * 0.6**octave * smooth_noise(rng, shape, max(cell_px / 2.2**octave, 1.0))
    return noise


def blur(picture: Floats, sigma_px: float) -> Floats:
    """A Gaussian blur, done at a lower resolution where it is wide."""
    shrink = max(int(sigma_px / 3), 1)
    height, width = picture.shape[:2]
    small = cv2.resize(picture, (width // shrink, height // shrink), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma_px / shrink), (width, height))
