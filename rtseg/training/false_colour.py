"""Scenes that are not red: monochrome cameras, fluorescence, dyes, drapes and phantoms."""

import cv2
import numpy as np
from numpy.random import Generator

from rtseg.arrays import Floats, Picture
from rtseg.training.spoil import LUMA, blobs, filled, mix

_TO_LUMA_AND_CHROMA = np.array([LUMA, 0.713 * ([1, 0, 0] - LUMA), 0.564 * ([0, 0, 1] - LUMA)])


def false_colour(picture: Picture, tools: Picture, rng: Generator) -> Picture:
    kind = rng.choice(["grey", "hue", "two hues", "glow"], p=[0.35, 0.3, 0.2, 0.15])
    if kind == "grey":
        return _grey(picture, rng)
    if kind == "glow":
        return fluorescing(_grey(picture, rng) if rng.random() < 0.7 else picture, tools, rng)
    turned = cv2.transform(picture, turning_hue(rng.uniform(45, 315)))
    if kind == "hue":
        return turned
    patches = blobs(len(picture), rng)
    return mix(picture, turned, patches if rng.random() < 0.5 else 1 - patches)


def turning_hue(degrees: float) -> Floats:
    """Keeps each colour's brightness and strength, so steel stays grey."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
    return np.asarray(np.linalg.solve(_TO_LUMA_AND_CHROMA, turn @ _TO_LUMA_AND_CHROMA))


def _grey(picture: Picture, rng: Generator) -> Picture:
    """Sensors weigh red, green and blue differently, and some displays add a tint."""
    tint = rng.normal(1, 0.03, 3) if rng.random() < 0.4 else np.ones(3)
    return cv2.transform(picture, np.outer(tint, rng.dirichlet([3, 5, 1.5])))


def fluorescing(picture: Picture, tools: Picture, rng: Generator) -> Picture:
    """Towers paint the dye's glow over the tissue, most often in green."""
    (height, width), size = tools.shape, max(tools.shape)
    colour = np.array([30, rng.uniform(150, 255), 40]) @ turning_hue(rng.normal(0, 40)).T
    patches = np.maximum(blobs(size, rng), blobs(size, rng))[:height, :width]
    soft = cv2.blur(patches, (int(rng.integers(1, size // 6)),) * 2)
    # A black border does not glow either.
    lit_tissue = (picture[..., 1] / np.float32(40)).clip(max=1) * (1 - tools / np.float32(255))
    return mix(picture, filled(picture, colour), soft * lit_tissue * rng.uniform(0.4, 0.95))
