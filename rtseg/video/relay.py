"""Sources whose reads can block for ever: pipes, streams, devices and callers' iterables."""

import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from threading import Event, Thread

import numpy as np

from rtseg.errors import InputError
from rtseg.video.frame import Frame
from rtseg.video.liveness import PATIENCE_S, watched
from rtseg.video.source import DEFAULT_RATE, Source, SourceOptions
from rtseg.video.timing import arrived, paced

_POLL_S = 0.05
_NO_SIGNAL_PERIOD_S = 0.1
_CLOSE_WAIT_S = 0.5
_SIZE_BEFORE_ANY_FRAME = (720, 1280)


class Relayed(Source):
    """Reads on a thread of its own, so a stall neither goes unreported nor holds up a stop."""

    is_camera = False  # True: keeps its own time, and what it sends during warm-up is stale

    def __init__(self, name: str, options: SourceOptions) -> None:
        super().__init__(name, options)
        self.live = options.realtime or self.is_camera
        self._queue: queue.Queue[Frame | Exception | None] = queue.Queue(maxsize=1)
        self._opened, self._wanted, self._closed = Event(), Event(), Event()
        self._error: Exception | None = None
        self._shape = _SIZE_BEFORE_ANY_FRAME
        self._thread = Thread(target=self._relay, name="rtseg-relay", daemon=True)

    def open(self, timeout_s: float | None = None) -> "Relayed":
        """Start reading, and wait until `_read` has set `_opened`, or has failed."""
        self._thread.start()
        deadline_s = time.perf_counter() + (timeout_s or np.inf)
        while not self._opened.wait(_POLL_S):  # an endless wait ignores Ctrl-C on Windows
            if time.perf_counter() > deadline_s:
                self.close()
                raise InputError(
                    f"{self.name} sent no video in {timeout_s:.0f} s: check that it is sending."
                )
        if isinstance(self._error, InputError):
            raise self._error
        return self

    def close(self) -> None:
        self._closed.set()
        if self._thread.is_alive():
            self._thread.join(_CLOSE_WAIT_S)

    def _feed(self, stop: Event) -> Iterator[Frame]:
        self._wanted.set()
        if self._thread.ident is None:
            self._thread.start()
        return self._with_signal_state(stop) if self.live else filter(None, self._received(stop))

    def _relay(self) -> None:
        """Runs on the thread, which alone touches the container and so is the one to close it."""
        frames = self._read()
        if self.live and not self.is_camera:
            frames = paced(self._once_wanted(frames), self._closed, are_stored=False)
        try:
            for frame in watched(frames) if self.live else frames:
                self._shape = frame.height, frame.width
                if self._wanted.is_set() or not self.is_camera:
                    self._put(frame)
                if self._closed.is_set():
                    break
        except Exception as error:
            self._error = error
        self._opened.set()
        self._put(self._error)

    def _once_wanted(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            while not self._wanted.wait(_POLL_S) and not self._closed.is_set():
                pass
            yield arrived(frame, time.perf_counter())

    def _put(self, item: Frame | Exception | None) -> None:
        while not self._closed.is_set():
            with suppress(queue.Full):
                return self._queue.put(item, timeout=_POLL_S)
        return None

    def _received(self, stop: Event) -> Iterator[Frame | None]:
        """Frames, and None for each moment without one."""
        while not stop.is_set() and not self._closed.is_set():
            try:
                item = self._queue.get(timeout=_POLL_S)
            except queue.Empty:
                yield None
                continue
            if item is None:
                return
            if isinstance(item, Exception):
                raise item
            yield item

    def _with_signal_state(self, stop: Event) -> Iterator[Frame]:
        """Fill silences with black frames. Across one, time follows the wall clock."""
        last: Frame | None = None
        offset_s, heard_s, was_silent = 0.0, time.perf_counter(), False
        for frame in self._received(stop):
            now_s = time.perf_counter()
            is_silent = frame is None
            if frame is not None:
                heard_s = now_s
            elif now_s - heard_s < PATIENCE_S or (
                last and now_s - last.arrived_s < _NO_SIGNAL_PERIOD_S
            ):
                continue
            else:
                frame = arrived(
                    Frame(np.zeros((*self._shape, 3), np.uint8), has_signal=False), now_s
                )
            if last is None:
                offset_s = -frame.time_s
            elif is_silent or was_silent or not frame.continues:
                elapsed_s = max(frame.arrived_s - last.arrived_s, 1 / (self.rate or DEFAULT_RATE))
                offset_s = last.time_s + elapsed_s - frame.time_s
            last = replace(
                frame,
                index=last.index + 1 if last else 0,
                time_s=frame.time_s + offset_s,
                continues=frame.continues and last is not None and last.has_signal,
            )
            was_silent = is_silent
            yield last
