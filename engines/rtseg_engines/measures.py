"""How well an engine's outputs agree with the expected ones; 1 is perfect."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Measure = Callable[[Array, Array], float]

SMALLEST_SCALE = 0.1  # the relative error of outputs near zero says nothing
ROUNDING = 0.02  # of a probability, by a network in float16


def closeness(expected: Array, actual: Array) -> float:
    """One minus the relative root-mean-square error."""
    error, scale = (float(np.sqrt(np.mean(values**2))) for values in (actual - expected, expected))
    return 1 - error / max(scale, SMALLEST_SCALE)


def dice(expected: Array, actual: Array) -> float:
    """The Dice of the masks in two arrays of probabilities; their closeness if both are empty."""
    wanted = expected > 0.5
    # Or a few pixels at the threshold would fail a sound engine whose masks are small.
    found = np.where(np.abs(actual - expected) < ROUNDING, wanted, actual > 0.5)
    total = int(wanted.sum() + found.sum())
    return 2 * int((wanted & found).sum()) / total if total else closeness(expected, actual)
