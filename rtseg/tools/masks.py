"""Masks as callers hand them over."""

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError

WHITE, HALF_WHITE = 255, 127
LIFTED_BLACK = 24  # the most that video's range and compression make of zero
STRAY_LEVELS = 8  # with more levels that fill no patch, a picture was resized or compressed
SMALL_CLASSES = 32  # more are the steps of a soft edge that was enlarged in blocks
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
    """On a scale to 255 it is white, or the lowest class. Resizing and compression leave lower
    values too, but those lie in lines and specks, and a class fills patches."""
    if not HALF_WHITE < array.max() < 2 * WHITE:
        return 1
    levels = array.clip(0, WHITE).astype(np.uint8)
    if not cv2.inRange(levels, 1, WHITE - 1).any():
        return WHITE
    flat = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    in_patches, in_all = (
        cv2.calcHist([levels], [0], where, [256], [0, 256]).ravel()
        for where in (flat.view(np.uint8), None)
    )
    classes = np.flatnonzero(2 * in_patches > in_all + SMALLEST_CLASS * levels.size)
    strays = np.count_nonzero(2 * in_patches < in_all)
    is_lossy = strays > STRAY_LEVELS or np.count_nonzero(in_all) > len(classes) + SMALL_CLASSES
    if not is_lossy:
        return int(classes[classes > classes.min(initial=LIFTED_BLACK)].min(initial=WHITE))
    # A probability map's plateau fills patches too, but less of the picture than its slopes do.
    for level in classes[classes > LIFTED_BLACK]:
        if in_all[level] > in_all[level // 3 : level * 3 // 4].sum():
            return int(level)
    return WHITE


def _likely_field(mask: Mask) -> Mask:
    """An endoscope's disc if the mask lies within the picture's own circle, or else all of it."""
    height, width = mask.shape
    x, y = (np.arange(side, dtype=np.float32) - (side - 1) / 2 for side in (width, height))
    disc = x * x <= ((min(width, height) / 2 + 1) ** 2 - y * y)[:, None]
    return np.ones_like(mask) if (mask > disc).any() else disc
