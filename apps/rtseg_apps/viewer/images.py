"""From arrays to what Qt paints fastest."""

import cv2
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage, QPainter

from rtseg.arrays import Picture


def paint_picture(painter: QPainter, corner: QPoint, picture: Picture) -> None:
    """Paint RGB `picture` with one of its pixels on each of the screen's.

    OpenCV puts it in the window's own format, outside the GIL, so that Qt only copies.
    """
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGRA)
    height, width = pixels.shape[:2]
    image = QImage(pixels.data, width, height, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(painter.device().devicePixelRatio())
    painter.drawImage(corner, image)
