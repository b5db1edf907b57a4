"""Frame times that only rise, and playing frames at those times."""

import math
import time
from collections.abc import Iterator
from threading import Event

from av import AVRational

from rtseg.video.frame import Frame

_JITTER_PERIODS = 2.5
_SHORTEST_STEP_S = 1e-4
_HICCUP_S = 0.25  # lateness that is made up for without skipping
LONGEST_GAP_S = 5.0  # a longer gap between frames is a jump in the clock, not a pause


class Timeline:
    """Turns timestamps, which may start anywhere, be missing or go back, into seconds from 0."""

    def __init__(self, period_s: float, longest_gap_s: float = math.inf) -> None:
        self._period_s = period_s
        self._longest_gap_s = longest_gap_s
        self._origin_s: float | None = None
        self._last_s = -period_s
        self._has_sought = False

    def next(self, stamp_s: float | None, skipped: int = 0) -> float:
        """The next frame's time. Without a usable stamp, each frame takes one period."""
        time_s = self._last_s + (1 + skipped) * self._period_s
        if stamp_s is not None:
            if self._origin_s is None or (not skipped and self._is_jump(stamp_s - self._origin_s)):
                self._origin_s = stamp_s - time_s
            time_s = max(stamp_s - self._origin_s, self._last_s + _SHORTEST_STEP_S)
        self._last_s, self._has_sought = time_s, False
        return time_s

    def cut(self) -> None:
        """The next stamp comes from another clock."""
        self._origin_s = None

    def seek(self) -> None:
        """The next stamp comes from the same clock, but from anywhere on it."""
        self._last_s, self._has_sought = -self._period_s, True

    def _is_jump(self, time_s: float) -> bool:
        """A stamp that is repeated or a little out of order must not shift all later ones."""
        is_near = -_JITTER_PERIODS * self._period_s < time_s - self._last_s <= self._longest_gap_s
        return not (is_near or self._has_sought)


class LiveClock:
    """A live source's times, from 0: the sender's own, and across a gap the wall clock's."""

    def __init__(self, period_s: float) -> None:
        self._least_step_s = period_s / 10
        self._zero_s = math.inf  # on the wall clock, going by the least delayed frame
        self._last_s: float | None = None
        self._offset_s = 0.0
        self._had_gap = False

    def next(self, frame: Frame, after_gap: bool) -> float:
        if self._last_s is None:
            self._offset_s = -frame.time_s
        elif after_gap or self._had_gap:
            wall_s = max(frame.arrived_s - self._zero_s, self._last_s + self._least_step_s)
            # What a link held back comes in a rush, which would count the gap a second time.
            if after_gap or frame.time_s + self._offset_s > wall_s:
                self._offset_s = wall_s - frame.time_s
            self._had_gap = True
        self._last_s = frame.time_s + self._offset_s
        if not self._had_gap:
            self._zero_s = min(self._zero_s, frame.arrived_s - self._last_s)
        return self._last_s

    def follow(self, frame: Frame) -> float:
        """Take the frame's time as it is, and go on from there."""
        self._last_s, self._zero_s = frame.time_s, frame.arrived_s - frame.time_s
        return frame.time_s


def seconds(stamp: int | None, tick_s: AVRational) -> float | None:
    return float(stamp * tick_s) if stamp is not None and tick_s else None


def paced(
    frames: Iterator[Frame],
    stop: Event,
    *,
    are_stored: bool = True,
    catches_up: bool = True,
    began_s: float | None = None,
) -> Iterator[Frame]:
    """Hold each frame until its time, on a clock that starts with the first, or at `began_s`.

    A stored frame counts as arriving when it was due, so slow decoding shows as latency.
    Unless it `catches_up`, a late frame puts off all that follow.
    """
    least_wait_s = -math.inf if catches_up else -_HICCUP_S
    zero_s: float | None = None
    for frame in frames:
        now_s = time.perf_counter()
        if zero_s is None:
            zero_s = (began_s or now_s) - frame.time_s
        elif not least_wait_s <= zero_s + frame.time_s - now_s <= LONGEST_GAP_S:
            zero_s = now_s - frame.time_s
        due_s = zero_s + frame.time_s
        if stop.wait(due_s - now_s):
            return
        yield arrived(frame, due_s if are_stored else max(due_s, now_s))


def frames_overdue(last: Frame, rate: float) -> int:
    """How many frames have fallen due since `last`, which has been through `paced`."""
    late_s = time.perf_counter() - last.arrived_s
    return int(late_s * rate) if late_s > _HICCUP_S else 0


def arrived(frame: Frame, at_s: float) -> Frame:
    """Stamp a live frame with a moment of `time.perf_counter`, on that and the wall clock."""
    frame.arrived_s = at_s
    frame.captured_unix_ns = time.time_ns() - round((time.perf_counter() - at_s) * 1e9)
    return frame
