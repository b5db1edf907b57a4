"""Masks as callers hand them over."""

import numpy as np

from rtseg.arrays import Mask
from rtseg.errors import InputError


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
    """Floats are probabilities; any other value but zero is set."""
    array = np.asarray(array)
    if array.ndim != 2 or not array.size or array.dtype.kind not in "biuf":
        raise InputError(
            f"The {name} is {array.dtype} {array.shape}: give a bool array of (height, width)."
        )
    return np.ascontiguousarray(array > 0.5 if array.dtype.kind == "f" else array, bool)


def _likely_field(mask: Mask) -> Mask:
    """An endoscope's disc if the mask lies within the picture's own circle, or else all of it."""
    height, width = mask.shape
    x, y = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in (width, height))
    disc = x * x <= ((min(width, height) / 2 + 1) ** 2 - y * y)[:, None]
    return np.ones_like(mask) if (mask > disc).any() else disc
