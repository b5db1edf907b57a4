"""Works the viewer as a user would: by keys and the mouse, looking at its pixels."""

import time
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QImage, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from rtseg_apps.viewer.window import Window

PATIENCE_S = 60  # never reached by a passing test, even on a loaded machine


def wait_until(condition, meanwhile=QApplication.processEvents):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "the window never got there"
        meanwhile()
        time.sleep(0.005)


def pixels(widget, rect=None):
    """What `widget` shows, as RGB."""
    image = widget.grab(rect or widget.rect()).toImage()
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def count(picture, colour):
    """How many pixels have `colour`, which is RGB or a Qt name."""
    rgb = QColor(colour).getRgb()[:3] if isinstance(colour, str) else colour
    return int((picture == rgb).all(-1).sum())


def click(widget, share=0.5):
    spot = QPoint(round(share * (widget.width() - 1)), widget.height() // 2)
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=spot)


@dataclass
class Viewer:
    window: Window

    @property
    def result(self):
        return self.window.page.video.result

    @property
    def session(self):
        return self.window.player.session

    @property
    def message(self):
        banner = self.window.banner
        return banner.message.text() if banner.isVisible() else ""

    def press(self, *keys):
        for key in keys:
            QTest.keySequence(self.window.windowHandle(), QKeySequence(key))

    def video(self):
        """The frame as it is shown, without the margins."""
        view = self.window.page.video
        return pixels(view, view.placement(self.result)[1])

    def wait_for_frame(self, number):
        wait_until(lambda: self.result is not None and self.result.frame == number)

    def wait_for_message(self, words):
        wait_until(lambda: words in self.message)

    def choose(self, menu, text):
        """Open `menu` and click its entry `text`."""
        menu.popup(self.window.pos())
        wait_until(lambda: any(action.text() == text for action in menu.actions()))
        (action,) = (action for action in menu.actions() if action.text() == text)
        QTest.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())
        self.window.activateWindow()
        wait_until(self.window.isActiveWindow)
