"""The line at the foot of the window."""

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
        self.figures.setFixedWidth(em(21))  # or each new figure would lay the window out again
        self.addWidget(self.source, stretch=1)
        for widget in (self.alarm, self.recording, self.method, self.figures):
            widget.setContentsMargins(em(0.7), 0, em(0.7), 0)
            self.addPermanentWidget(widget)

    def show_state(self, player: Player, result: Result | None, frozen: bool) -> None:
        session, segmenter = player.session, player.segmenter
        name = session.source.name if session else ""
        self.source.setText(
            f"{name}: {result.source.name}"
            if result and result.source.name not in (None, name)
            else name
        )
        no_signal = result is not None and result.state == "no_signal"
        self.alarm.setText("NO SIGNAL" if no_signal else "PAUSED: NOT LIVE")
        self.alarm.setVisible(no_signal or frozen)
        self.recording.setVisible(bool(session and session.recording))
        if segmenter is not None:
            names = (
                f"engine {segmenter.engine}",
                f"selector {segmenter.selector}",
                f"vp {segmenter.vp}",
            )
            self.method.setText("  ·  ".join(names))
        else:
            self.method.setText("No model" if player.loaded.is_set() else "Loading the model…")
        self.figures.setVisible(session is not None)
        self.figures.setText(_figures(session) if session else "")


def _figures(session: Session) -> str:
    fps = session.history.fps() if session.transport.playing else None
    latency_ms = session.history.latency_ms()
    return "  ·  ".join(
        (
            "– fps" if fps is None else f"{fps:.1f} fps",
            "– ms" if latency_ms is None else f"{latency_ms:.0f} ms",
            f"{session.pipeline.dropped if session.pipeline else 0} dropped",
        )
    )
