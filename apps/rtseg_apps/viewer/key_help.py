"""The list of keys."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QGridLayout, QWidget

from rtseg_apps.viewer.actions import Actions
from rtseg_apps.viewer.theme import em, label

MOUSE = [("Wheel", "Zoom"), ("Drag", "Pan"), ("Double click", "Full screen")]


class KeyHelp(QDialog):
    def __init__(self, parent: QWidget, actions: Actions) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        native = QKeySequence.SequenceFormat.NativeText
        entries = [
            (
                "  or  ".join(key.toString(native) for key in each.shortcuts()),
                each.text().rstrip("…"),
            )
            for each in actions.with_keys()
        ] + MOUSE
        grid = QGridLayout(self)
        grid.setContentsMargins(*[em(2)] * 4)
        grid.setHorizontalSpacing(em(1.2))
        grid.setVerticalSpacing(em(0.6))
        for number, (keys, meaning) in enumerate(entries):
            half, row = divmod(number, math.ceil(len(entries) / 2))
            grid.addWidget(label(keys, "key"), row, 2 * half, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(label(meaning), row, 2 * half + 1)
