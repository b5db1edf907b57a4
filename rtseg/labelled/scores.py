"""How well a mask matches the truth."""

import numpy as np

from rtseg.arrays import Mask

FALSE_ALARM_SHARE = 0.005  # of a tool-free picture


def dice(mask: Mask, truth: Mask) -> float:
    """The Dice of tool pixels; 1 where both are empty."""
    total = np.count_nonzero(mask) + np.count_nonzero(truth)
    return float(2 * np.count_nonzero(mask & truth) / total) if total else 1.0
