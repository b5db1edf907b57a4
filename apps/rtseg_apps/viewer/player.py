"""Does the window's slow work on other threads, and tells it by signals."""

import copy
import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from threading import Event, Thread

from PySide6.QtCore import QObject, Qt, Signal

from rtseg.outputs.destinations import DESTINATION_OPTIONS
from rtseg.result import Result
from rtseg.segmentation.segmenter import Segmenter
from rtseg_apps.options import SharedOptions
from rtseg_apps.viewer.session import Session, reporting

# What the command line says of these applies to its own source, not to those opened later.
_FIRST_SOURCE_ONLY = {"max_frames", *DESTINATION_OPTIONS}


class Player(QObject):
    """Call it from the window's thread. None of its methods waits, except `join`."""

    session_changed = Signal()
    result_ready = Signal()
    ended = Signal()
    noted = Signal(str)
    chose = Signal(str, str)  # the selector and the vanishing-point method now in use
    failed = Signal(object)  # with any exception
    broke = Signal(object)  # with one that stopped the model, the source or an output
    _opened = Signal(object, int)

    def __init__(self, options: SharedOptions) -> None:
        super().__init__()
        self.options = options
        self.segmenter: Segmenter | None = None
        self.session: Session | None = None
        self.loaded = Event()  # set whether or not loading worked
        self._newest: tuple[Session, Result] | None = None
        self._is_announced = False
        self._requests = 0
        self._loader: Thread | None = None
        self._thread: Thread | None = None
        self._chores = ThreadPoolExecutor(1)  # one at a time, so that they keep their order
        self._opened.connect(self._on_opened, Qt.ConnectionType.QueuedConnection)

    def load(self) -> None:
        self.loaded.clear()
        self._loader = Thread(target=self._load, daemon=True)
        self._loader.start()

    def open(self, what: str) -> None:
        """What is playing plays on until `what` has opened, and so if it does not."""
        session = self.session
        if session and what == session.options.source and not session.transport.can_restart:
            return  # a device that is open is busy
        defaults = {name: getattr(SharedOptions, name) for name in _FIRST_SOURCE_ONLY}
        options = replace(self.options, source=what, **defaults)
        self._requests += 1
        Thread(target=self._open, args=(options, self._requests), daemon=True).start()

    def play(self, session: Session | None) -> None:
        if self.session is not None:
            self.session.stop()
        self.session = session
        self._requests += 1
        self.session_changed.emit()
        if session is not None:
            self._thread = Thread(target=self._run, args=(session, self._thread), daemon=True)
            self._thread.start()

    def take_result(self) -> Result | None:
        """The newest. Those that came while the window was busy are written, but not painted."""
        self._is_announced = False
        session, result = self._newest or (None, None)
        return result if session is self.session else None

    def choose(self, selector: str, vp: str) -> None:
        self.do(lambda: self._choose(selector, vp))

    def toggle_recording(self, new_path: Callable[[], Path]) -> None:
        if session := self.session:
            self.do(lambda: _toggle_recording(session, new_path))

    def do(self, chore: Callable[[], str | None]) -> None:
        """Run `chore` in the background, and pass on what it says or raises."""

        def run() -> None:
            with reporting(self.failed.emit):
                if note := chore():
                    self.noted.emit(note)

        self._chores.submit(run)

    def join(self) -> bool:
        """Stop, and wait until everything is written. False if the model is left loading."""
        self.play(None)
        self._chores.shutdown()
        if not self.loaded.is_set():
            return False
        for thread in filter(None, (self._loader, self._thread)):
            thread.join()
        gc.unfreeze()  # or libraries would report what is frozen as leaked, at exit
        return True

    def on_result(self, session: Session, result: Result) -> None:
        self._newest = session, result
        if not self._is_announced:
            self._is_announced = True
            self.result_ready.emit()

    def on_end(self, session: Session) -> None:
        if session is self.session:
            self.ended.emit()

    def on_error(self, error: Exception) -> None:
        self.failed.emit(error)
        self.broke.emit(error)

    def _load(self) -> None:
        with reporting(self.on_error):
            try:
                self.segmenter = self.options.segmenter()
                gc.freeze()  # or each full collection would walk Qt's and torch's objects
            finally:
                self.loaded.set()  # before a failure is reported, which may lead to `join`

    def _open(self, options: SharedOptions, request: int) -> None:
        with reporting(self.failed.emit):
            self._opened.emit(Session(options), request)

    def _on_opened(self, session: Session, request: int) -> None:
        if request == self._requests:
            self.play(session)
        else:
            session.source.close()

    def _run(self, session: Session, previous: Thread | None) -> None:
        if previous is not None:
            previous.join()
        self.loaded.wait()
        if self.segmenter is None:
            session.source.close()
        else:
            session.run(self.segmenter, self)

    def _choose(self, selector: str, vp: str) -> None:
        if self.segmenter is None:
            return
        trial = copy.copy(self.segmenter)  # builds the selector while the video plays on
        trial.selector = selector
        trial.warm_up()
        self.segmenter.vp, self.segmenter.selector = vp, selector
        self.chose.emit(selector, vp)
        session = self.session
        # Show a paused frame again, unless that would write it twice.
        if session and not session.is_writing:
            session.transport.repeat()


def _toggle_recording(session: Session, new_path: Callable[[], Path]) -> str | None:
    path = session.recording
    session.stop_recording()
    if path is None:
        session.start_recording(new_path())
        return f"Recording to {session.recording}"
    return f"Saved {path}" if path.exists() else "No frame played, so nothing was recorded."
