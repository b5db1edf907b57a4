"""Sources whose reads can block for ever: pipes, streams, devices and callers' iterables."""

import logging
import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from threading import Event, Thread

import numpy as np

from rtseg.errors import InputError
from rtseg.video.frame import Frame
from rtseg.video.liveness import PATIENCE_S, watched
from rtseg.video.source import DEFAULT_RATE, Source, SourceOptions
from rtseg.video.timing import LiveClock, arrived, paced

POLL_S = 0.05
_NO_SIGNAL_PERIOD_S = 0.1
_CLOSE_WAIT_S = 0.5
_SIZE_BEFORE_ANY_FRAME = (720, 1280)
_QUIET_WAIT_S = 2.0

log = logging.getLogger(__name__)


class Relayed(Source):
    """Reads on a thread of its own, so a stall neither goes unreported nor holds up a stop."""

    is_camera = False  # True: keeps its own time, and what it sends during warm-up is stale
    has_callers_times = False  # True: they are given back unchanged

    def __init__(self, name: str, options: SourceOptions) -> None:
        super().__init__(name, options)
        self.live = options.realtime or self.is_camera
        self._queue: queue.Queue[Frame | Exception | None] = queue.Queue(maxsize=1)
        self._opened, self._wanted, self._closed = Event(), Event(), Event()
        self._error: Exception | None = None
        self._has_clock = True  # False: a camera's frames are timed by their arrival
        self._shape = _SIZE_BEFORE_ANY_FRAME
        self._thread = Thread(target=self._relay, name="rtseg-relay", daemon=True)

    def open(self, timeout_s: float | None = None) -> Relayed:
        """Start reading, and wait until `_read` has set `_opened`, or has failed."""
        self._thread.start()
        deadline_s = time.perf_counter() + (timeout_s or np.inf)
        if timeout_s and not self._opened.wait(_QUIET_WAIT_S):
            log.warning("%s: waiting for its first picture.", self.name)
        while not self._opened.wait(POLL_S):  # an endless wait ignores Ctrl-C on Windows
            if time.perf_counter() > deadline_s:
                self.close()
                raise InputError(
                    f"{self.name} sent no video in {timeout_s:.0f} s: check that it is sending."
                )
        if isinstance(self._error, InputError):
            raise self._error
        return self

    def close(self) -> None:
        was_open = not self._closed.is_set()
        self._closed.set()
        if was_open and self._thread.is_alive():
            self._thread.join(_CLOSE_WAIT_S)

    def _feed(self, stop: Event) -> Iterator[Frame]:
        self._wanted.set()
        if self._thread.ident is None:
            self._thread.start()
        return self._on_one_clock(stop) if self.live else filter(None, self._received(stop))

    def _relay(self) -> None:
        """Runs on the thread, which alone touches the container and so is the one to close it."""
        try:
            for frame in self._timed(self._read()):
                self._shape = frame.height, frame.width
                if self._wanted.is_set() or not self.is_camera:
                    self._put(frame)
                if self._closed.is_set():
                    break
        except Exception as error:
            self._error = error
        self._opened.set()
        self._put(self._error)

    def _timed(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        frames = chain(list(islice(frames, 1)), frames)  # only now is a URL known to be a camera
        if not self.live:
            return frames
        if not self._has_clock:
            frames = (replace(f, time_s=f.arrived_s) if self.is_camera else f for f in frames)
        return watched(chain(self._while_stored(frames), frames))

    def _while_stored(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        """Paced from when they are wanted. A pipe may prove to be a camera at any moment."""
        while not (self.is_camera or self._closed.is_set() or self._wanted.wait(POLL_S)):
            pass
        stored = paced(frames, self._closed, are_stored=False)
        while not self.is_camera and (frame := next(stored, None)):
            yield frame

    def _put(self, item: Frame | Exception | None) -> None:
        while not self._closed.is_set():
            with suppress(queue.Full):
                return self._queue.put(item, timeout=POLL_S)
        return None

    def _received(self, stop: Event) -> Iterator[Frame | None]:
        """Frames, and None for each moment without one."""
        while not stop.is_set() and not self._closed.is_set():
            try:
                item = self._queue.get(timeout=POLL_S)
            except queue.Empty:
                yield None
                continue
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item

    def _filled(self, stop: Event) -> Iterator[tuple[Frame, bool]]:
        """Each frame, and whether it is a black one that stands for a silence."""
        due_s = time.perf_counter() + PATIENCE_S
        for frame in self._received(stop):
            now_s = time.perf_counter()
            if frame is not None:
                yield frame, False
                due_s = time.perf_counter() + PATIENCE_S
            elif now_s >= due_s:
                black = Frame(np.zeros((*self._shape, 3), np.uint8), has_signal=False)
                yield arrived(black, now_s), True
                due_s = now_s + _NO_SIGNAL_PERIOD_S

    def _on_one_clock(self, stop: Event) -> Iterator[Frame]:
        clock, had_signal, was_filler = LiveClock(1 / (self.rate or DEFAULT_RATE)), False, False
        index = own_index = -1
        for frame, is_filler in self._filled(stop):
            follows = index >= 0 and frame.continues and not (is_filler or was_filler)
            index += frame.index - own_index if follows else 1  # what was skipped leaves a gap
            if self.has_callers_times and not is_filler:
                time_s = clock.follow(frame)
            else:
                is_untimed = is_filler or (self.is_camera and not self._has_clock)
                time_s = clock.next(frame, is_untimed or was_filler or not frame.continues)
            yield replace(
                frame, index=index, time_s=time_s, continues=frame.continues and had_signal
            )
            had_signal, was_filler, own_index = frame.has_signal, is_filler, frame.index
