"""Pause, step, seek and loop, done at the source.

Holding frames back before the pipeline, not after it, leaves its queues empty: the latency shown
is the real one, and a change of selector shows on the very next frame.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import takewhile
from threading import Condition, Event

from rtseg.video.frame import Frame
from rtseg.video.source import DEFAULT_RATE, Source
from rtseg.video.streams import Pipe
from rtseg.video.timing import LONGEST_GAP_S

POLL_S = 0.05  # how soon a stop is noticed


class Transport:
    """What the user has asked for. The window sets it, and the capture thread obeys."""

    def __init__(self, source: Source) -> None:
        self.period_s = source.options.every / (source.rate or DEFAULT_RATE)
        self.can_restart = bool(source.files) and not isinstance(source, Pipe)
        self.can_seek = self.can_restart and not source.live and bool(source.duration_s)
        self.can_loop = self.can_restart and source.frame_count != 1
        self.duration_s = source.duration_s or 0.0
        self.position_s = 0.0
        self.leaving_s = 0.0  # during a step back, the time that it must land before
        self.looping = False
        self.playing = True
        self._steps = 0
        self._seek_s: float | None = None
        self._changed = Condition()

    @property
    def is_at_end(self) -> bool:
        return self.can_seek and self.position_s > self.duration_s - 1.5 * self.period_s

    def set_playing(self, playing: bool) -> None:
        with self._changed:
            self.playing, self._steps = playing, 0
            self._changed.notify()

    def step(self) -> None:
        with self._changed:
            self.playing, self._steps = False, self._steps + 1
            self._changed.notify()

    def step_back(self) -> None:
        with self._changed:
            self.playing, leaving_s = False, self.position_s
            self.seek(leaving_s - self.period_s)
            self.leaving_s = leaving_s

    def seek(self, time_s: float) -> None:
        """Go to the frame nearest `time_s`, and show it even if paused."""
        with self._changed:
            self.position_s = max(min(time_s, self.duration_s - self.period_s), 0.0)
            self._seek_s, self._steps = max(self.position_s - self.period_s / 2, 0.0), 0
            self.leaving_s = 0.0
            self._changed.notify()

    def repeat(self) -> None:
        """If paused, put the frame through again."""
        if self.can_seek and not self.playing:
            self.seek(self.position_s)

    def take_seek(self) -> float | None:
        with self._changed:
            seek_s, self._seek_s = self._seek_s, None
            return seek_s

    def wait_while_paused(self, stop: Event) -> None:
        with self._changed:
            while not (self.playing or self._seek_s is not None or stop.is_set()):
                self._changed.wait(POLL_S)

    def admit(self, time_s: float, due_s: float, stop: Event, *, is_first: bool) -> bool:
        """Wait until a frame is wanted. False if it never will be, after a seek or a stop.

        The first frame after a seek always is, so that scrubbing shows pictures on its way.
        """
        with self._changed:
            while not is_first:
                if stop.is_set() or self._seek_s is not None:
                    return False
                wait_s = due_s - time.perf_counter() if self.playing else POLL_S
                if self._steps or wait_s <= 0:
                    self._steps = max(self._steps - 1, 0)
                    break
                self._changed.wait(min(wait_s, POLL_S))
            if self._seek_s is None:
                self.position_s = time_s
            return True


class Playback(Source):
    """`source` under a transport's control. `reopen(start_s)` opens it again."""

    def __init__(
        self, source: Source, reopen: Callable[[float], Source], transport: Transport
    ) -> None:
        super().__init__(source.name, source.options)
        self.live, self.rate, self.files = source.live, source.rate, source.files
        self._source, self._reopen, self._transport = source, reopen, transport
        self._stop = Event()

    def frames(self, stop: Event) -> Iterator[Frame]:
        self._stop = stop
        return self._read()

    def close(self) -> None:
        self._source.close()

    def _read(self) -> Iterator[Frame]:
        stop = self._stop
        while True:
            frames = self._source.frames(stop)
            yield from frames if self.live else self._admitted(frames, stop)
            self._transport.wait_while_paused(stop)
            start_s = self._transport.take_seek()
            loops = self._transport.looping and self._transport.can_loop
            if stop.is_set() or (start_s is None and not loops):
                return
            due_s = time.perf_counter() + self._transport.period_s
            self._source.close()
            self._source = self._reopen(start_s or 0.0)
            if start_s is None:  # a loop keeps the beat
                stop.wait(due_s - time.perf_counter())

    def _admitted(self, frames: Iterator[Frame], stop: Event) -> Iterator[Frame]:
        period_s = self._transport.period_s
        due_s, last_time_s = time.perf_counter(), None
        for frame in frames:
            if last_time_s is not None:
                due_s += min(frame.time_s - last_time_s, LONGEST_GAP_S)
            elif 0 < (leaving_s := self._transport.leaving_s) <= frame.time_s:
                self._transport.seek(self._last_before(leaving_s))
                return
            if not self._transport.admit(frame.time_s, due_s, stop, is_first=last_time_s is None):
                return
            frame.arrived_s, last_time_s = time.perf_counter(), frame.time_s
            # Make up for a hiccup, but not for a pause or for a run of steps.
            due_s = min(max(due_s, frame.arrived_s - period_s), frame.arrived_s)
            yield frame

    def _last_before(self, time_s: float) -> float:
        """Where frames are missing, look further and further back for the time of one."""
        start_s, lead_s = time_s, self._transport.period_s
        while start_s > 0:
            lead_s *= 4
            start_s = max(time_s - lead_s, 0.0)
            with closing(self._reopen(start_s)) as source:
                times_s = (frame.time_s for frame in source.frames(self._stop))
                if earlier_s := list(takewhile(lambda each: each < time_s, times_s)):
                    return earlier_s[-1]
        return 0.0
