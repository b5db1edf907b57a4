"""Recent figures of every result, painted or not."""

import time
from collections import deque
from statistics import median
from threading import Lock
from typing import NamedTuple

from rtseg.result import Result

SPAN_S = 10.0
_AVERAGE_S = 1.5


class Moment(NamedTuple):
    played_s: float
    margin: float
    latency_ms: float


class History:
    """Its clock stands still while the video is paused or has no signal."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._moments: deque[Moment] = deque()
        self._played_s = 0.0
        self._last_s: float | None = None

    def add(self, result: Result) -> None:
        with self._lock:
            now_s = time.perf_counter()
            self._played_s += 0.04 if self._last_s is None else now_s - self._last_s
            self._last_s = now_s
            self._moments.append(Moment(self._played_s, result.margin, result.latency_ms))
            while self._moments[0].played_s < self._played_s - SPAN_S:
                self._moments.popleft()

    def interrupt(self) -> None:
        """The wait for the next result says nothing of speed."""
        with self._lock:
            self._last_s = None

    def moments(self, span_s: float = SPAN_S) -> list[Moment]:
        with self._lock:
            return [each for each in self._moments if each.played_s >= self._played_s - span_s]

    def fps(self) -> float | None:
        recent = self.moments(_AVERAGE_S)
        if len(recent) < 2 or recent[-1].played_s == recent[0].played_s:
            return None
        return (len(recent) - 1) / (recent[-1].played_s - recent[0].played_s)

    def latency_ms(self) -> float | None:
        recent = self.moments(_AVERAGE_S)
        return median(each.latency_ms for each in recent) if recent else None
