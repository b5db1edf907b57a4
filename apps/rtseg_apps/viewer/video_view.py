"""The large picture, with its overlay, zoom and pan."""

import numpy as np
from PySide6.QtCore import QPointF, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QRegion, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from rtseg.arrays import Floats
from rtseg.overlay import OverlayStyle, draw_overlay
from rtseg.result import Result
from rtseg.views.field import Box
from rtseg_apps.viewer.images import paint_picture
from rtseg_apps.viewer.theme import MUTED, em

MAX_ZOOM = 16.0
ZOOM_STEP = 1.25
WHEEL_NOTCH = 120


class VideoView(QWidget):
    """Only what is seen is scaled, straight from the decoder's planes to the screen's pixels."""

    double_clicked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.result: Result | None = None
        self.zoom = 1.0
        self._style = OverlayStyle()
        self._waiting_text = ""
        self._centre = np.full(2, 0.5)  # of the view, as a share of the frame
        self._dragged_from = QPointF()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(em(20), em(12))

    def show_result(self, result: Result) -> None:
        self.result = result
        self.update()

    def show_waiting(self, text: str) -> None:
        self.result, self._waiting_text = None, text
        self.update()

    def set_style(self, style: OverlayStyle) -> None:
        self._style = style
        self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """What lies under `about` stays there."""
        if self.result is None:
            return
        offset = _pair((about or QPointF(self.rect().center())) - QPointF(self.rect().center()))
        anchor = self._centre + offset / self._zoomed_size(self.result)
        self.zoom = min(max(self.zoom * factor, 1.0), MAX_ZOOM)
        self._centre = anchor - offset / self._zoomed_size(self.result)
        self.setCursor(
            Qt.CursorShape.OpenHandCursor if self.zoom > 1 else Qt.CursorShape.ArrowCursor
        )
        self.update()

    def fit(self) -> None:
        self.zoom_by(1 / MAX_ZOOM)

    def placement(self, result: Result) -> tuple[Box, QRect]:
        """The part of the frame that is seen, and where it goes in this widget."""
        frame, whole = (
            np.array([result.source.width, result.source.height]),
            self._zoomed_size(result),
        )
        shown = np.minimum(whole, (self.width(), self.height())).clip(1)
        half = shown / whole / 2
        self._centre = self._centre.clip(half, 1 - half)
        size = (2 * half * frame).round().clip(1, frame)
        corner = ((self._centre - half) * frame).round().clip(0, frame - size)
        target = QRect(self.rect().topLeft(), QSize(*shown.round().astype(int).tolist()))
        target.moveCenter(self.rect().center())
        return Box(*np.r_[corner, corner + size].astype(int).tolist()), target

    def _zoomed_size(self, result: Result) -> Floats:
        frame = np.array([result.source.width, result.source.height])
        return np.asarray(frame * min((self.width(), self.height()) / frame) * self.zoom)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.result is None:
                painter.fillRect(self.rect(), Qt.GlobalColor.black)
                painter.setPen(QColor(MUTED))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._waiting_text)
                return
            box, target = self.placement(self.result)
            pixels = target.size() * self.devicePixelRatio()
            picture = self.result.source.scaled(box, pixels.width(), pixels.height())
            draw_overlay(picture, self.result, self._style, box)
            painter.setClipRegion(QRegion(self.rect()).subtracted(target.adjusted(1, 1, -1, -1)))
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            painter.setClipping(False)
            paint_picture(painter, target.topLeft(), picture)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / WHEEL_NOTCH), event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.result is not None:
            moved = _pair(event.position() - self._dragged_from)
            self._centre -= moved / self._zoomed_size(self.result)
            self._dragged_from = event.position()
            self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = event.position()
        self.double_clicked.emit()


def _pair(point: QPointF) -> Floats:
    return np.array([point.x(), point.y()])
