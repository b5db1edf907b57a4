"""The classes that one mask holds, told apart from the values in soft or compressed edges."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from rtseg.arrays import Floats
from rtseg.labelled.codes import WHITE, Coded, brightness, distance, flat_values

_MOST_CLASSES = 32  # more values than this come of soft edges or of compression
_WIDEST_BLOCK = 16  # of one value, that compression leaves beside an edge
_OVERSHOOT = 1.25  # of a tool's brightness, at an edge that was resized
_SHADED_SHARE = 0.02


class Classes(NamedTuple):
    codes: set[int]  # but for the background
    is_soft: bool


def classes_in(coded: Coded, known: Collection[int] = ()) -> Classes:
    values = np.unique(coded.codes[coded.codes != 0])
    if coded.is_lossy or len(values) > _MOST_CLASSES:
        return Classes(_soft_classes(coded, brightness(values).max(initial=0), known), True)
    # Values too bright to be the flat ones' edges count too, such as a thin border class.
    flat = flat_values(coded.codes, 3) - {0}
    top = max(map(brightness, flat), default=np.inf) * _OVERSHOOT
    return Classes(flat | set(values[brightness(values) > top].tolist()), False)


def is_shaded(levels: Floats, level: Floats) -> bool:
    """As an overlay or a cut-out is, when it is given in a mask's place."""
    between = np.mean((levels > level / 4) & (levels < level * 3 / 4))
    return bool(between > max(_SHADED_SHARE, np.mean(levels >= level * 3 / 4)))


def _soft_classes(coded: Coded, peak: int, known: Collection[int]) -> set[int]:
    """The flat values, each taken for black, white or a known class if it is near one."""
    classes: set[int] = set()
    slack = max(peak // 8, 4)
    for code in sorted(flat_values(coded.codes, 9), reverse=True):
        near = (other for other in (0, WHITE, *known, *classes) if distance(code, other) <= slack)
        classes.add(next(near, code))
    # Class numbers are near black too, in a mask that was touched up with a soft white brush.
    if not coded.is_lossy and 0 in (wide := flat_values(coded.codes, _WIDEST_BLOCK + 1)):
        classes |= {code for code in wide if brightness(code) <= slack}
    return classes - {0}
