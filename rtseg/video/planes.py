"""A picture as the decoder left it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from rtseg.arrays import Floats, Picture
from rtseg.video.resampling import resample
from rtseg.views.field import Box

if TYPE_CHECKING:
    from av.video.plane import VideoPlane


@dataclass(frozen=True)
class Planes:
    """Three upright uint8 planes, usually Y, U and V. They are read-only and may have padded rows.

    Whatever its own size, each plane stretches over the whole `width` by `height` picture, which
    covers subsampled colour and non-square pixels alike.
    """

    channels: tuple[Picture, ...]
    to_rgb: Floats  # (3, 4): RGB in 0..255 is to_rgb @ (*channels, 1)
    width: int
    height: int

    def scaled(self, box: Box, width: int, height: int) -> Picture:
        """`box` as RGB. Colour is converted last, where there are fewest pixels."""
        resized = [self._resized(channel, box, width, height) for channel in self.channels]
        merged = cv2.merge(resized)
        return cv2.transform(merged, self.to_rgb)

    def _resized(self, channel: Picture, box: Box, width: int, height: int) -> Picture:
        rows, columns = channel.shape
        left, right = (x * columns / self.width for x in (box.left, box.right))
        top, bottom = (y * rows / self.height for y in (box.top, box.bottom))
        has_detail = channel.size == self.channels[0].size
        return resample(channel, (left, top, right, bottom), width, height, supersample=has_detail)


def as_array(plane: VideoPlane) -> Picture:
    """An 8-bit plane, sharing its memory unless it is stored bottom row first."""
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[:, : plane.width]
    return rows if plane.line_size > 0 else rows[::-1].copy()
