"""The classes that one mask holds, told apart from the values in soft or compressed edges."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.labelled.codes import WHITE, Coded, brightness, distance, flat_values

_MOST_CLASSES = 32  # more values than this come of soft edges or of compression
_WIDEST_BLOCK = 16  # of one value, that compression leaves beside an edge
_OVERSHOOT = 1.25  # of a tool's brightness, at an edge that was resized
_SHADED_SHARE = 0.02


class Classes(NamedTuple):
    codes: set[int]  # but for the background
    is_soft: bool
    flat: set[int]  # the values that fill a patch, whether or not they are classes


def classes_in(coded: Coded, known: Collection[int] = ()) -> Classes:
    values = np.unique(coded.codes[coded.codes != 0])
    if coded.is_lossy or len(values) > _MOST_CLASSES:
        flat, peak = flat_values(coded.codes, 9), brightness(values).max(initial=0)
        return Classes(_soft_classes(coded, flat, peak, known), True, flat)
    # Values too bright to be the flat ones' edges count too, such as a thin border class.
    flat = flat_values(coded.codes, 3)
    top = max(map(brightness, flat), default=np.inf) * _OVERSHOOT
    return Classes(flat | set(values[brightness(values) > top].tolist()), False, flat)


def has_soft_edges(codes: Floats) -> bool:
    """Whether there are many values that are no class's."""
    count = len(np.unique(codes))
    return count > _MOST_CLASSES and count > _MOST_CLASSES + len(flat_values(codes, 3))


def up_to_soft_edge(codes: Floats, code: int, classes: set[int]) -> Mask:
    """The pixels of class `code`, as far as halfway to the nearest other class."""
    gap = min(distance(code, other) for other in (classes | {0}) - {code})
    return np.asarray(distance(codes, code) < gap / 2)


def is_shaded(levels: Floats, level: Floats) -> bool:
    """As an overlay or a cut-out is, when it is given in a mask's place."""
    between = np.mean((levels > level / 4) & (levels < level * 3 / 4))
    return bool(between > max(_SHADED_SHARE, np.mean(levels >= level * 3 / 4)))


def _soft_classes(coded: Coded, flat: set[int], peak: int, known: Collection[int]) -> set[int]:
    """The flat values, each taken for black, white or a known class if it is near one."""
    classes: set[int] = set()
    slack = max(peak // 8, 4)
    for code in sorted(flat, reverse=True):
        near = (other for other in (0, WHITE, *known, *classes) if distance(code, other) <= slack)
        classes.add(next(near, code))
    # Class numbers are near black too, in a mask that was touched up with a soft white brush.
    dark = {code for code in flat if brightness(code) <= slack}
    if dark and not coded.is_lossy and _has_true_black(coded.codes):
        classes |= dark & flat_values(coded.codes, _WIDEST_BLOCK + 1)
    return classes - {0}


def _has_true_black(codes: Floats) -> bool:
    """Without it, a dark value is the background."""
    return bool(flat_values(codes == 0, _WIDEST_BLOCK + 1))
