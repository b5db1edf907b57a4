"""How steady masks and picks are from frame to frame. It needs no labels."""

from collections import deque
from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np

from rtseg.arrays import Mask
from rtseg.evaluation.report import Table
from rtseg.result import Result


def blinking_share(masks: Iterable[Mask]) -> float:
    """Pixels that differ from both the frame before and the frame after, per tool pixel."""
    blinking = marked = 0
    window: deque[Mask] = deque(maxlen=3)
    for mask in masks:
        if window and mask.shape != window[-1].shape:
            window.clear()
        window.append(mask)
        if len(window) == 3:
            before, now, after = window
            blinking += int(np.count_nonzero((now != before) & (now != after)))
            marked += int(np.count_nonzero(now))
    return blinking / max(marked, 1)


def flicker_table(streams: Mapping[str, Iterable[Result]]) -> Table:
    rows = [[name, *_flicker(results)] for name, results in streams.items()]
    note = (
        "A pixel blinks when it differs from both the frame before and the frame after, "
        "as it also does under a thin, fast tool."
    )
    return Table("Flicker", ["", "frames", "blinking, of tool area", "pathway changes"], rows, note)


def _flicker(results: Iterable[Result]) -> list[str]:
    picks = []

    def masks() -> Iterable[Mask]:
        for result in results:
            picks.append(result.pathway)
            yield result.mask

    share = blinking_share(masks())
    changes = sum(before != after for before, after in pairwise(picks))
    return [str(len(picks)), f"{share:.1%}", str(changes)]
