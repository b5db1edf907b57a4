"""The line at the foot of the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStatusBar

from rtseg.result import Result
from rtseg_apps.viewer.player import Player
from rtseg_apps.viewer.session import Session
from rtseg_apps.viewer.theme import ElidedLabel, em, label


class StatusLine(QStatusBar):
    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(em(0.6), 0, em(0.6), 0)
        self.source = ElidedLabel()
        self.alarm = label(role="alarm")
        self.recording = label("● REC", "recording")
        self.method = label(role="muted")
        self.figures = label()
        self.figures.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.figures.setFixedWidth(em(21))  # or each new figure would lay the window out again
        self.addWidget(self.source, stretch=1)
        for widget in (self.alarm, self.recording, self.method, self.figures):
            widget.setContentsMargins(em(0.7), 0, em(0.7), 0)
            self.addPermanentWidget(widget)

    def show_state(self, player: Player, result: Result | None, frozen: bool) -> None:
        session = player.session
        self.source.setText(_source(session, result) if session else "")
        self.alarm.setText(_alarm(session, result, frozen) if session else "")
        self.alarm.setVisible(bool(self.alarm.text()))
        self.recording.setVisible(bool(session and session.recording))
        self.method.setText(_method(player))
        self.figures.setVisible(session is not None)
        self.figures.setText(_figures(session, result) if session else "")


def _figures(session: Session, result: Result | None) -> str:
    has_signal = result is not None and result.source.has_signal
    fps = session.history.fps() if has_signal and session.transport.playing else None
    latency_ms = session.history.latency_ms() if has_signal else None
    return "  ·  ".join(
        (
            "– fps" if fps is None else f"{fps:.1f} fps",
            "– ms" if latency_ms is None else f"{latency_ms:.0f} ms",
            f"{session.pipeline.dropped if session.pipeline else 0} dropped",
        )
    )


def _alarm(session: Session, result: Result | None, frozen: bool) -> str:
    """Why the picture of a live source is not what the camera sees now."""
    if frozen:
        return "PAUSED: NOT LIVE"
    if session.source.live and session.has_ended:
        return "ENDED: NOT LIVE"
    return "NO SIGNAL" if result is not None and result.state == "no_signal" else ""


def _source(session: Session, result: Result | None) -> str:
    if result is None or result.file in (None, session.title):
        return session.title
    return f"{session.title}: {result.file}"


def _method(player: Player) -> str:
    if (in_use := player.segmenter) is None:
        return "No model" if player.loaded.is_set() else "Loading the model…"
    return f"engine {in_use.engine}  ·  selector {in_use.selector}  ·  vp {in_use.vp}"
