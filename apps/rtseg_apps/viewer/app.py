"""Starts the viewer, and turns the way it ended into the command's outcome."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import get_args

from PySide6.QtCore import QObject, QTimer, QtMsgType, qInstallMessageHandler
from PySide6.QtWidgets import QApplication

from rtseg.errors import InputError
from rtseg.segmentation.selectors import SelectorName
from rtseg.tools.finder import METHODS
from rtseg_apps.command import say
from rtseg_apps.options import SharedOptions
from rtseg_apps.signals import on_stop_signal
from rtseg_apps.viewer import INSTALL_HINT
from rtseg_apps.viewer.player import Player
from rtseg_apps.viewer.preferences import Preferences
from rtseg_apps.viewer.session import Session
from rtseg_apps.viewer.theme import apply_theme
from rtseg_apps.viewer.window import Window


def run_viewer(options: SharedOptions, quit_at_end: bool, typed: set[str]) -> None:
    """`typed` names the options that are on the command line."""
    has_outputs = bool(options.output_options().paths())
    if options.source is None and (has_outputs or quit_at_end):
        raise InputError("Outputs and --quit-at-end need a source: add --source.")
    app = _application()
    preferences = Preferences()
    if not has_outputs:  # what a command writes depends on the command alone
        options = _with_remembered_methods(options, preferences, typed)
    session = None if options.source is None else Session(options)

    player = Player(options)
    window = Window(player, preferences)
    outcome = _Outcome(window, session, quit_at_end)
    if has_outputs or quit_at_end or options.max_frames:
        window.commands.loop.setChecked(False)
    # A signal's handler may run in the middle of a paint, where the window cannot be closed.
    with on_stop_signal(lambda _: QTimer.singleShot(0, window.close)), _showing_warnings(player):
        window.show()
        player.load()
        player.play(session)
        app.exec()
        is_idle = player.join()
    app.processEvents()  # failures of the last writes
    if outcome.error is not None:
        raise outcome.error
    if not is_idle:
        os._exit(0)  # an engine build cannot be interrupted, and would crash a normal exit


class _Outcome(QObject):
    """A failure with the command line's own source is the command's failure too."""

    def __init__(self, window: Window, session: Session | None, quit_at_end: bool) -> None:
        super().__init__(window)
        self.error: Exception | None = None
        self._window, self._session = window, session
        if session is not None:
            window.player.broke.connect(self._on_broken)
        if quit_at_end:
            window.player.ended.connect(window.close)

    def _on_broken(self, error: Exception) -> None:
        player = self._window.player
        if player.session in (self._session, None):
            self.error = self.error or error
            if player.segmenter is None:
                self._window.close()


def _application() -> QApplication:
    qInstallMessageHandler(_on_start_up_message)
    app = QApplication(sys.argv[:1])
    qInstallMessageHandler(_on_message)
    app.setApplicationName("rtseg")
    apply_theme(app)
    return app


def _on_message(kind: QtMsgType, _: object, text: str) -> None:
    if not text.startswith("This plugin does not support"):  # the offscreen one, at every resize
        say(text)


def _on_start_up_message(kind: QtMsgType, _: object, text: str) -> None:
    """Qt aborts, with a page of text, where it cannot open a window."""
    if kind == QtMsgType.QtFatalMsg:
        say(
            "Cannot open a window: check DISPLAY and QT_QPA_PLATFORM, and that Qt's libraries are "
            f"installed ({INSTALL_HINT}). rtseg-run needs no window."
        )
        os._exit(2)


def _with_remembered_methods(
    options: SharedOptions, preferences: Preferences, typed: set[str]
) -> SharedOptions:
    for key, names in (("selector", get_args(SelectorName)), ("vp", METHODS)):
        remembered = {key: preferences.get(key, "")}
        if key not in typed and remembered[key] in names:
            options = replace(options, **remembered)  # type: ignore[arg-type]
    return options


@contextmanager
def _showing_warnings(player: Player) -> Iterator[None]:
    """The library logs damage and skipped files. Each is shown once, however often it loops."""
    said: set[str] = set()

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if (text := record.getMessage()) not in said:
                said.add(text)
                say(text)
                player.noted.emit(text)

    log, handler = logging.getLogger("rtseg"), Handler(logging.WARNING)
    log.addHandler(handler)
    log.propagate = False
    try:
        yield
    finally:
        log.propagate = True
        log.removeHandler(handler)
