"""The picture that the geometry works on: square pixels, no lens distortion, a bounded size."""

import math

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.tools.calibration import Calibration
from rtseg.views.field import Box

TYPICAL_SIDE = 256  # every length in this package is in pixels of a field about this large
LONGEST_SIDE = 448
MARGIN = 2  # empty pixels all round, so that a tool's pixel always has neighbours


class Canvas:
    """Takes a view that covers `box` of a frame, and takes what is found back to source pixels."""

    def __init__(
        self, box: Box, visible: Mask, frame_size: tuple[int, int], lens: Calibration | None = None
    ) -> None:
        width, height = frame_size
        self.lens = lens and lens.for_frame(width, height)
        ideal = _undistorted(box, self.lens) if self.lens else box
        self.pitch = max(  # source pixels in one canvas pixel
            1.0,
            math.sqrt(box.width * box.height) / TYPICAL_SIDE,
            max(ideal.width, ideal.height) / (LONGEST_SIDE - 2 * MARGIN - 1),
        )
        self._origin = complex(*ideal[:2]) + (1 + 1j) * ((0.5 - MARGIN) * self.pitch - 0.5)
        # Rays are those of a nominal camera, so that angles mean the same with any lens.
        self.principal = (complex(width - 1, height - 1) / 2 - self._origin) / self.pitch
        self.focal = width / 2 / self.pitch

        rows, columns = visible.shape
        self._scale = (
            max(box.width / self.pitch, 1) / columns,
            max(box.height / self.pitch, 1) / rows,
        )
        self._lens_map = self._map_through_lens(box, ideal) if self.lens else None
        self._inside = cv2.compare(self._resampled(visible), np.array(127.0), cv2.CMP_GT)
        self.clearance = cv2.distanceTransform(self._inside, cv2.DIST_L2, 5)  # to the field's edge

    @classmethod
    def whole(cls, visible: Mask) -> Canvas:
        """For masks of a whole frame."""
        height, width = visible.shape
        return cls(Box(0, 0, width, height), visible, (width, height))

    def draw(self, probability: Floats) -> Floats:
        """A view's probabilities, or a mask, as uint8 levels on the canvas."""
        return cv2.min(self._resampled(probability), self._inside)

    def to_source(self, places: Floats) -> Floats:
        ideal = self.to_ideal(places)
        return self.lens.distort(ideal) if self.lens else ideal

    def to_ideal(self, places: Floats, w: float = 1.0) -> Floats:
        """Homogeneous places in source pixels, as a perfect lens would show them."""
        return np.asarray(places * self.pitch + self._origin * w)

    def clearance_at(self, place: complex) -> float:
        row, column = round(place.imag), round(place.real)
        height, width = self.clearance.shape
        return self.clearance.item(row, column) if 0 <= row < height and 0 <= column < width else 0

    def _resampled(self, view: Floats) -> Floats:
        levels = cv2.convertScaleAbs(view.view(np.uint8) if view.dtype == bool else view, alpha=255)
        scale_x, scale_y = self._scale
        how = cv2.INTER_AREA if max(self._scale) < 0.75 else cv2.INTER_LINEAR
        levels = cv2.resize(levels, None, fx=scale_x, fy=scale_y, interpolation=how)
        if self._lens_map is not None:
            levels = cv2.remap(levels, self._lens_map[0], self._lens_map[1], cv2.INTER_LINEAR)
        return cv2.copyMakeBorder(levels, MARGIN, MARGIN, MARGIN, MARGIN, cv2.BORDER_CONSTANT)

    def _map_through_lens(self, box: Box, ideal: Box) -> Floats:
        x, y = (
            MARGIN + np.arange(math.ceil(side / self.pitch)) for side in (ideal.width, ideal.height)
        )
        source = self.to_source(x + 1j * y[:, None])
        resized = (source - complex(*box[:2]) + 0.5 + 0.5j) / self.pitch - 0.5 - 0.5j
        return np.array([resized.real, resized.imag], np.float32)


def _undistorted(box: Box, lens: Calibration) -> Box:
    """The ideal pixels that the lens shows in `box`, up to twice its size."""
    steps = np.linspace(-0.5, 1.5, 101)
    x, y = box.left + steps * box.width, box.top + steps * box.height
    shown = lens.distort(x + 1j * y[:, None]) - complex(*box[:2])
    inside = (abs(shown.real / box.width - 0.5) < 0.52) & (
        abs(shown.imag / box.height - 0.5) < 0.52
    )
    if not inside.any():
        return box
    x, y = x[inside.any(0)], y[inside.any(1)]
    return Box(math.floor(x[0]), math.floor(y[0]), math.ceil(x[-1]) + 1, math.ceil(y[-1]) + 1)
