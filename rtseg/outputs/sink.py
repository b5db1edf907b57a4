"""Write one output on a thread of its own, so that a slow disk or encoder delays nothing else."""

import logging
import os
import queue
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from threading import Thread
from typing import Protocol

import av

from rtseg.errors import RunError

log = logging.getLogger(__name__)


_SYNC_EVERY_S = 0.5


class Writer[Item](Protocol):
    def write(self, item: Item, /) -> None: ...

    def close(self) -> None: ...


class Sink[Item]:
    """When `backlog` items are waiting, a live run loses the next and counts it; others wait."""

    def __init__(
        self, path: Path, open_writer: Callable[[], Writer[Item]], backlog: int, *, live: bool
    ) -> None:
        self.path = path
        self.lost = 0
        self._open_writer = open_writer
        self._live = live
        self._queue: queue.Queue[Item | None] = queue.Queue(backlog)
        self._error: Exception | None = None
        self._has_raised = False
        self._thread = Thread(target=self._run, name="rtseg-output", daemon=True)

    @property
    def has_failed(self) -> bool:
        return self._error is not None

    def put(self, item: Item) -> None:
        """The output is made on the first item, so a run that fails to start replaces nothing."""
        if self._thread.ident is None:
            self._thread.start()
        try:
            self._queue.put(item, block=not self._live)
        except queue.Full:
            self.lost += 1

    def close(self) -> None:
        if self._thread.is_alive():
            self._queue.put(None)
            self._thread.join()
            if self.lost and self._error is None:
                log.warning(
                    "%s lacks %d frames: writing it could not keep up.", self.path, self.lost
                )

    def check(self) -> None:
        """Raise what stopped the writing, the first time that this is called after it."""
        if self._error is None or self._has_raised:
            return
        self._has_raised = True
        if isinstance(self._error, OSError | av.FFmpegError):
            raise write_error(self.path, self._error) from self._error
        raise self._error

    def _run(self) -> None:
        items, synced_s = iter(self._queue.get, None), time.monotonic()
        try:
            with closing(self._open_writer()) as writer:
                for item in items:
                    writer.write(item)
                    if time.monotonic() - synced_s > _SYNC_EVERY_S:
                        _sync(self.path)
                        synced_s = time.monotonic()
        except Exception as error:
            while isinstance(error.__context__, OSError):  # closing a full file fails again
                error = error.__context__
            self._error = error
            unwritten = 1 + sum(1 for _ in items)  # drained, so that nobody waits for room
            self.lost += unwritten


def write_error(path: Path, error: OSError | av.FFmpegError) -> RunError:
    return RunError(
        f"Cannot write {path}: {error.strerror}. "
        "What was written is kept; make room or write somewhere else."
    )


def _sync(path: Path) -> None:
    """Against a power cut. A folder cannot be opened this way, and is left to the system."""
    with suppress(OSError), path.open("r+b") as file:
        os.fsync(file.fileno())
