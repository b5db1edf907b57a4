"""Masks as callers hand them over."""

import cv2
import numpy as np

from rtseg.arrays import Mask, Picture
from rtseg.errors import InputError

HALF_WHITE = 127


def checked_masks(mask: Mask, visible: Mask | None) -> tuple[Mask, Mask]:
    """Both as bool arrays of one shape."""
    mask = _as_bool(mask, "mask")
    if visible is None:
        return mask, _likely_field(mask)
    visible = _as_bool(visible, "field of view")
    if visible.shape != mask.shape:
        raise InputError(
            f"The mask is {mask.shape} and the field of view is {visible.shape}: give one shape."
        )
    return mask, visible


def _as_bool(array: Mask, name: str) -> Mask:
    """Probabilities and soft edges are cut at half. Among class numbers, all but zero are set."""
    array = np.asarray(array)
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            f"The {name} is {array.dtype} {array.shape}: give a bool array of (height, width)."
        )
    if array.dtype.kind == "f":
        array = array > (HALF_WHITE if array.max() > HALF_WHITE else 0.5)
    elif array.dtype == np.uint8 and array.max() > HALF_WHITE and _is_soft(array):
        array = array > HALF_WHITE
    return np.ascontiguousarray(array, bool)


def _is_soft(levels: Picture) -> bool:
    """Resizing and compression leave faint values that, unlike a class, fill no patch."""
    faint = (levels > 0) & (levels <= HALF_WHITE)
    if not faint.any():
        return False
    flat = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    return bool(np.setdiff1d(levels[faint], levels[faint & flat]).size)


def _likely_field(mask: Mask) -> Mask:
    """An endoscope's disc if the mask lies within the picture's own circle, or else all of it."""
    height, width = mask.shape
    x, y = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in (width, height))
    disc = x * x <= ((min(width, height) / 2 + 1) ** 2 - y * y)[:, None]
    return np.ones_like(mask) if (mask > disc).any() else disc
