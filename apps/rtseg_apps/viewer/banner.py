"""A message that floats over the top of the window, and blocks nothing."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QToolButton, QWidget

from rtseg_apps.viewer.icons import icon
from rtseg_apps.viewer.theme import em, label, packed

NOTE_MS = 5000


class Banner(QFrame):
    """A note fades by itself. A failure stays until it is closed, and no note replaces it."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._stage = parent
        self._failure = ""
        self.setObjectName("banner")
        self.message = label()
        self.message.setWordWrap(True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close = QToolButton()
        close.setIcon(icon("close"))
        close.setIconSize(QSize(em(), em()))
        close.setAccessibleName("Close the message")
        close.clicked.connect(self.dismiss)
        packed(QHBoxLayout(self), self.message, close, margin=0.6)
        self._timer = QTimer(self, singleShot=True, interval=NOTE_MS)
        self._timer.timeout.connect(self.clear_note)
        parent.installEventFilter(self)
        self.hide()

    def note(self, text: str) -> None:
        self._show(f"{self._failure}\n{text}".strip())
        self._timer.start()

    def clear_note(self) -> None:
        self._show(self._failure)

    def fail(self, text: str) -> None:
        self._failure = text
        self._show(text)

    def dismiss(self) -> None:
        self.fail("")

    def _show(self, text: str) -> None:
        self.message.setText(text)
        self.setProperty("failure", bool(self._failure))
        self.style().polish(self)
        self._place()
        self.setVisible(bool(text))
        self.raise_()

    def _place(self) -> None:
        text_width = self.message.fontMetrics().size(0, self.message.text()).width()
        width = min(text_width + em(5), self._stage.width() * 3 // 4)
        self.setGeometry(
            (self._stage.width() - width) // 2, em(), width, self.heightForWidth(width)
        )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False
