"""What the network saw and said: both views with their masks, and which was picked."""

from typing import NamedTuple

import cv2
import numpy as np
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QWidget

from rtseg.arrays import Floats, Picture
from rtseg.overlay.canvas import Canvas, Colour
from rtseg.result import Result
from rtseg_apps.viewer.images import paint_picture
from rtseg_apps.viewer.theme import ACCENT, BACKGROUND, MUTED, PANEL, TEXT, em

TITLES = ("Rectangular", "Polar", "Mapped back")
MASK: Colour = (110, 255, 200)
MARKS = {"rect": ("PICKED", "", ""), "polar": ("", "PICKED", "PICKED"), "blend": ("BLENDED",) * 3}


class Tile(NamedTuple):
    title: str
    mark: str = ""
    view: Picture | None = None
    probability: Floats | None = None


def tiles_of(result: Result | None, about_vanishing_point: bool) -> list[Tile]:
    if result is None or result.prediction is None or result.pathway is None:
        return [Tile(title) for title in TITLES]
    prediction = result.prediction
    shown = prediction.warps.for_display
    views = prediction.rect_view, shown(prediction.polar_view), prediction.rect_view
    answers = prediction.rect, shown(prediction.unrolled), prediction.polar
    tiles = list(map(Tile, TITLES, MARKS[result.pathway], views, answers, strict=True))
    if about_vanishing_point:
        tiles[1] = _recentred(result)
    return tiles


def _recentred(result: Result) -> Tile:
    """The picked mask, unrolled about the vanishing point of the oldest tool that has one."""
    for tool in sorted(result.tools, key=lambda tool: tool.id):
        if point := tool.vanishing_point:
            return Tile(f"Polar about tool {tool.id}", "", *result.polar_about(point))
    return Tile("No vanishing point")


def _masked(view: Picture, probability: Floats, side: int) -> Picture:
    picture = cv2.resize(view, (side, side))
    mask = (cv2.resize(probability, (side, side)) > 0.5).view(np.uint8)
    outlines = [
        each[:, 0] for each in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    if outlines:
        canvas = Canvas(picture)
        canvas.tint(outlines, MASK, 0.45)
        canvas.lines(outlines, MASK, closed=True)
    return picture


class PathwayPanel(QWidget):
    """A column of three square tiles, as wide as its height allows."""

    def __init__(self) -> None:
        super().__init__()
        self._result: Result | None = None
        self._about_vanishing_point = False
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_result(self, result: Result | None) -> None:
        if result is not self._result:
            self._result = result
            self.update()

    def centre_on_vanishing_point(self, wanted: bool) -> None:
        self._about_vanishing_point = wanted
        self.update()

    def square(self, number: int) -> QRect:
        pitch = self.height() // len(TITLES)
        side = min(pitch - em(2), self.width() - em(1))
        return QRect(em(0.5), number * pitch + em(1.7), side, side)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedWidth(min(self.height() // len(TITLES) - em(1), self.window().width() // 4))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(BACKGROUND))
            for number, tile in enumerate(tiles_of(self._result, self._about_vanishing_point)):
                self._paint_tile(painter, self.square(number), tile)

    def _paint_tile(self, painter: QPainter, square: QRect, tile: Tile) -> None:
        painter.setPen(QColor(TEXT if tile.mark else MUTED))
        painter.drawText(square.topLeft() - QPoint(0, em(0.5)), tile.title)
        if tile.view is None or tile.probability is None:
            painter.fillRect(square, QColor(PANEL))
            return
        side = round(square.width() * self.devicePixelRatio())
        picture = _masked(tile.view, tile.probability, side)
        paint_picture(painter, square.topLeft(), picture)
        if tile.mark:
            _paint_mark(painter, square, tile.mark)


def _paint_mark(painter: QPainter, square: QRect, mark: str) -> None:
    painter.setPen(QPen(QColor(ACCENT), em(0.16), j=Qt.PenJoinStyle.MiterJoin))
    painter.drawRect(square)
    painter.save()
    font = painter.font()
    font.setPixelSize(em(0.8))
    font.setBold(True)
    painter.setFont(font)
    badge = QRect(0, 0, painter.fontMetrics().horizontalAdvance(mark) + em(0.8), em(1.3))
    badge.moveBottomRight(square.topRight() + QPoint(em(0.08) + 1, 0))
    painter.fillRect(badge, QColor(ACCENT))
    painter.setPen(QColor(BACKGROUND))
    painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, mark)
    painter.restore()
