"""What the window shows with no source."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from rtseg_apps.viewer.actions import Actions
from rtseg_apps.viewer.opener import Opener
from rtseg_apps.viewer.preferences import RECENT_COUNT
from rtseg_apps.viewer.theme import caption, em, label, packed, tooltip


class Welcome(QWidget):
    def __init__(self, actions: Actions, opener: Opener) -> None:
        super().__init__()
        self._recent: list[str] = []
        self.sample = _button("Play the sample", actions.open_sample)
        self.sample.setObjectName("primary")
        devices = QPushButton("Capture device…")
        devices.setMenu(opener.device_menu)
        choices = QWidget()
        packed(
            QHBoxLayout(choices),
            self.sample,
            _button("Video or picture…", actions.open_file),
            _button("Folder…", actions.open_folder),
            devices,
            _button("Stream…", actions.open_address),
        )
        self._recent_title = label("Recent", "muted")
        self.links = [QPushButton() for _ in range(RECENT_COUNT)]
        for number, link in enumerate(self.links):
            link.setObjectName("link")
            link.clicked.connect(lambda _=False, at=number: opener.chosen.emit(self._recent[at]))

        column = packed(QVBoxLayout(self), spacing=0.2)
        column.addStretch(4)
        for widget, gap in (
            (label("rtseg", "title"), 0.3),
            (label("Surgical tool segmentation for endoscope video, in real time", "muted"), 2.5),
            (choices, 0.8),
            (label("or drop a file or a folder here", "muted"), 2.5),
            (self._recent_title, 0.2),
            *((link, 0) for link in self.links),
        ):
            column.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
            column.addSpacing(em(gap))
        column.addStretch(5)
        notice = label("For research only. Not a medical device.", "muted")
        column.addWidget(notice, alignment=Qt.AlignmentFlag.AlignHCenter)
        column.addSpacing(em())

    def show_recent(self, paths: list[str]) -> None:
        self._recent = paths
        self._recent_title.setVisible(bool(paths))
        for number, link in enumerate(self.links):
            link.setVisible(number < len(paths))
        for link, path in zip(self.links, paths, strict=False):
            name = self.fontMetrics().elidedText(
                Path(path).name, Qt.TextElideMode.ElideMiddle, em(40)
            )
            link.setText(caption(name))
            link.setToolTip(tooltip(path))


def _button(text: str, action: QAction) -> QPushButton:
    button = QPushButton(text)
    button.setAutoDefault(True)  # Enter presses it
    button.clicked.connect(action.trigger)
    return button
