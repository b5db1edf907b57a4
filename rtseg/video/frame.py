"""One picture from a source, converted only as far as its consumers ask."""

import time
from dataclasses import dataclass, field

import cv2

from rtseg.arrays import Picture
from rtseg.views.field import Box


@dataclass
class Frame:
    picture: Picture
    index: int = 0  # counts the source's frames, so drops leave gaps
    time_s: float = 0.0
    arrived_s: float = field(default_factory=time.perf_counter)
    captured_unix_ns: int | None = None  # live sources only
    name: str | None = None  # a picture's file name
    has_signal: bool = True
    continues: bool = True  # False where nothing carries over from the frame before

    @classmethod
    def from_rgb(cls, rgb: Picture) -> "Frame":
        return cls(rgb)

    @property
    def width(self) -> int:
        return int(self.picture.shape[1])

    @property
    def height(self) -> int:
        return int(self.picture.shape[0])

    def rgb(self) -> Picture:
        """The whole frame, as it is displayed."""
        return self.picture

    def scaled(self, box: Box, width: int, height: int) -> Picture:
        """`box`, resized without aliasing."""
        crop = self.picture[box.top : box.bottom, box.left : box.right]
        return cv2.resize(crop, (width, height), interpolation=cv2.INTER_AREA)
