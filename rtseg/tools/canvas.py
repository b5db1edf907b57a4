"""The picture that the geometry works on: square pixels, no lens distortion, a bounded size."""

import math

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.views.field import Box

TYPICAL_SIDE = 256  # every length in this package is in pixels of a field about this large
LONGEST_SIDE = 448
MARGIN = 2  # empty pixels all round, so that a tool's pixel always has neighbours


class Canvas:
    """Maps a view that covers `box` of the source frame, and maps results back."""

    def __init__(self, box: Box, visible: Mask, frame_size: tuple[int, int]) -> None:
        self.pitch = max(  # source pixels in one canvas pixel
            1.0,
            math.sqrt(box.width * box.height) / TYPICAL_SIDE,
            max(box.width, box.height) / (LONGEST_SIDE - 2 * MARGIN - 1),
        )
        self._size = (math.ceil(box.width / self.pitch), math.ceil(box.height / self.pitch))
        self._box = box
        self._origin = complex(box.left, box.top) + (1 + 1j) * ((0.5 - MARGIN) * self.pitch - 0.5)
        width, height = frame_size
        self.principal = (complex(width - 1, height - 1) / 2 - self._origin) / self.pitch
        self.focal = width / 2 / self.pitch
        inside = (self.draw(visible) > 127).astype(np.uint8)
        self.clearance = cv2.distanceTransform(inside, cv2.DIST_L2, 5)  # to the field's edge

    def draw(self, probability: Floats) -> Floats:
        """A view's probabilities, or a mask, as uint8 levels on the canvas."""
        if probability.dtype == bool:
            probability = probability.view(np.uint8)
        levels = cv2.convertScaleAbs(probability, alpha=255)
        scale_x = self._box.width / levels.shape[1] / self.pitch
        scale_y = self._box.height / levels.shape[0] / self.pitch
        how = cv2.INTER_AREA if max(scale_x, scale_y) < 0.75 else cv2.INTER_LINEAR
        scale_x, scale_y = max(scale_x, 1 / levels.shape[1]), max(scale_y, 1 / levels.shape[0])
        levels = cv2.resize(levels, None, fx=scale_x, fy=scale_y, interpolation=how)
        return cv2.copyMakeBorder(levels, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)

    def to_source(self, places: Floats) -> Floats:
        return np.asarray(places * self.pitch + self._origin)

    def clearance_at(self, place: complex) -> float:
        row, column = round(place.imag), round(place.real)
        height, width = self.clearance.shape
        return self.clearance.item(row, column) if 0 <= row < height and 0 <= column < width else 0
