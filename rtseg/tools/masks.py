"""Masks as callers hand them over."""

import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError
from rtseg.levels import LIFTED_BLACK, Levels

WHITE, HALF_WHITE = 255, 127
SMALLEST_CLASS = 0.001  # share of the picture; less is too small to be a tool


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
    if array.dtype != bool:
        array = array > _faintest_tool(array) / 2
    return np.ascontiguousarray(array)


def _faintest_tool(array: Floats) -> int:
    """On a scale to 255 it is white, or the lowest class."""
    if not HALF_WHITE < array.max() < 2 * WHITE:
        return 1
    if not ((array >= 1) & (array < WHITE)).any():
        return WHITE
    levels = Levels(array)
    classes = levels.classes(SMALLEST_CLASS * array.size)
    if not levels.is_soft():
        background = classes.min(initial=LIFTED_BLACK)
    elif levels.rings():  # compression may leave black at several levels
        background = LIFTED_BLACK
    else:
        background = levels.areas[: LIFTED_BLACK + 1].argmax()
    return int(classes[classes > background].min(initial=WHITE))


def _likely_field(mask: Mask) -> Mask:
    """An endoscope's disc if the mask lies within the picture's own circle, or else all of it."""
    height, width = mask.shape
    x, y = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in (width, height))
    disc = x * x <= ((min(width, height) / 2 + 1) ** 2 - y * y)[:, None]
    return np.ones_like(mask) if (mask > disc).any() else disc
