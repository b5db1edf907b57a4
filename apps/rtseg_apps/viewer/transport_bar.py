"""The buttons and sliders under the video."""

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QHBoxLayout, QSlider, QStyle, QToolButton, QWidget

from rtseg.result import Result
from rtseg_apps.viewer.actions import Actions
from rtseg_apps.viewer.icons import icon
from rtseg_apps.viewer.playback import Transport
from rtseg_apps.viewer.theme import em, label, packed


def clock(seconds: float) -> str:
    minutes, tenths = divmod(int(seconds * 10 + 1e-6), 600)
    hours = f"{minutes // 60}:" if minutes >= 60 else ""
    return f"{hours}{minutes % 60:02}:{tenths / 10:04.1f}"


class Slider(QSlider):
    """Jumps to where it is pressed, and leaves the keys to the window."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            x, span = round(event.position().x()) - em(0.45), self.width() - em(0.9)
            self.setSliderPosition(QStyle.sliderValueFromPosition(0, self.maximum(), x, span))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)


class TransportBar(QWidget):
    sought = Signal(float)

    def __init__(self, actions: Actions) -> None:
        super().__init__()
        self._play_icons = {False: icon("play"), True: icon("pause")}
        self._shown_playing = False
        self._play = actions.play
        self.scrubber = Slider("Position")
        self.scrubber.actionTriggered.connect(self._on_scrubbed)
        self.time = label(role="muted")
        self.time.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.time.setFixedWidth(em(19))  # or each new time would lay the window out again
        self.opacity = Slider("Opacity")
        self.opacity.setRange(0, 100)
        self.opacity.setFixedWidth(em(6))
        row = packed(
            QHBoxLayout(self),
            _button(actions.previous, "previous"),
            _button(actions.play, "play"),
            _button(actions.next, "next"),
            _button(actions.loop, "loop"),
            self.scrubber,
            self.time,
            label("Mask", "muted"),
            self.opacity,
            _button(actions.record, "record"),
            _button(actions.snapshot, "snapshot"),
            _button(actions.full_screen, "full_screen"),
            spacing=0.4,
        )
        row.setStretchFactor(self.scrubber, 1)

    def show_state(self, transport: Transport, result: Result | None, playing: bool) -> None:
        if playing != self._shown_playing:
            self._shown_playing = playing
            self._play.setIcon(self._play_icons[playing])
        self.scrubber.setEnabled(transport.can_seek)
        self.scrubber.setMaximum(round(max(transport.duration_s - transport.period_s, 0) * 100))
        time_s, frame = (result.time_s, result.frame) if result else (0.0, 0)
        if not self.scrubber.isSliderDown():
            self.scrubber.setValue(
                round((transport.position_s if transport.can_seek else time_s) * 100)
            )
        length = f" / {clock(transport.duration_s)}" if transport.duration_s else ""
        self.time.setText(f"{clock(time_s)}{length}   frame {frame}")

    def _on_scrubbed(self) -> None:
        self.sought.emit(self.scrubber.sliderPosition() / 100)


def _button(action: QAction, name: str) -> QToolButton:
    action.setIcon(icon(name))
    button = QToolButton()
    button.setDefaultAction(action)
    button.setIconSize(QSize(em(1.5), em(1.5)))
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    return button
