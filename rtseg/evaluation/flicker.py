"""How steady masks, picks and vanishing points are from frame to frame. It needs no labels."""

from collections import deque
from collections.abc import Iterable, Mapping

import numpy as np

from rtseg.arrays import Mask
from rtseg.evaluation.angles import change_deg, median_and_tail
from rtseg.overlay.draw import CONFIDENT
from rtseg.result import Result
from rtseg.table import Table
from rtseg.tools.tool import Tool


def flicker_tables(streams: Mapping[str, Iterable[Result]]) -> list[Table]:
    """Each stream is read once."""
    mask_rows, point_rows = [], []
    for name, results in streams.items():
        masks, points = _MaskTally(), _PointTally()
        for result in results:
            masks.add(result)
            points.add(result)
        mask_rows.append([name, *masks.row()])
        point_rows.append([name, *points.row()])
    return [
        Table(
            "Flicker",
            ["", "frames", "blinking, of tool area", "pathway changes"],
            mask_rows,
            "A pixel blinks when it differs from both the frame before and the frame after, "
            "as it also does under a thin, fast tool.",
        ),
        Table(
            "Vanishing points in video",
            ["Video", "Frames with a tool", "With a point", "A confident one", "Change, degrees"],
            point_rows,
            f"Confident is {CONFIDENT} or more. The largest tool's change a frame: median / 95th.",
        ),
    ]


class _MaskTally:
    def __init__(self) -> None:
        self._frames = self._blinking_px = self._marked_px = self._changes = 0
        self._pathway: str | None = None
        self._window: deque[Mask] = deque(maxlen=3)

    def add(self, result: Result) -> None:
        self._changes += self._frames > 0 and result.pathway != self._pathway
        self._frames, self._pathway = self._frames + 1, result.pathway
        if self._window and result.mask.shape != self._window[-1].shape:
            self._window.clear()
        self._window.append(result.mask)
        if len(self._window) == 3:
            before, now, after = self._window
            self._blinking_px += int(np.count_nonzero((now != before) & (now != after)))
            self._marked_px += int(np.count_nonzero(now))

    def row(self) -> list[str]:
        share = self._blinking_px / max(self._marked_px, 1)
        return [str(self._frames), f"{share:.1%}", str(self._changes)]


class _PointTally:
    """Over the frames that hold a tool. A change includes the tool's own motion."""

    def __init__(self) -> None:
        self._frames = self._with_point = self._confident = 0
        self._changes_deg: list[float] = []
        self._last_seen: dict[int, Tool] = {}

    def add(self, result: Result) -> None:
        if not (tools := result.tools):
            return
        self._frames += 1
        self._with_point += any(tool.vanishing_point for tool in tools)
        self._confident += any(tool.confidence >= CONFIDENT for tool in tools)
        largest, frame = tools[0], result.source
        if before := self._last_seen.get(largest.id):
            self._changes_deg += change_deg(before, largest, frame.width, frame.height)
        self._last_seen = {tool.id: tool for tool in tools}

    def row(self) -> list[str]:
        counts = self._with_point, self._confident
        shares = (f"{count / max(self._frames, 1):.0%}" for count in counts)
        return [str(self._frames), *shares, median_and_tail(self._changes_deg)]
