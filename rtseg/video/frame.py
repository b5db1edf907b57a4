"""One picture from a source, converted only as far as its consumers ask."""

import time
from dataclasses import dataclass, field

import numpy as np

from rtseg.arrays import Picture
from rtseg.errors import InputError
from rtseg.video.planes import Planes
from rtseg.video.resampling import resample
from rtseg.views.field import Box

MIN_SIDE_PX, MAX_SIDE_PX = 2, 8192


@dataclass
class Frame:
    """Its pixels are never written to, so any number of threads may read it."""

    picture: Picture | Planes  # RGB, or a decoder's planes
    index: int = 0  # counts the source's frames, so drops leave gaps
    time_s: float = 0.0
    arrived_s: float = field(default_factory=time.perf_counter)
    captured_unix_ns: int | None = None  # live sources only
    name: str | None = None  # the file's name, for a picture or one of a folder's videos
    has_signal: bool = True
    continues: bool = True  # False where nothing carries over from the frame before

    @classmethod
    def from_rgb(cls, rgb: Picture) -> Frame:
        """Check an array from a caller, and copy it: cameras fill the same buffer again."""
        is_array = isinstance(rgb, np.ndarray)
        if not is_array or rgb.dtype != np.uint8 or rgb.shape[2:] != (3,):
            found = f"{rgb.dtype} {rgb.shape}" if is_array else type(rgb).__name__
            raise InputError(f"Got {found}: give an RGB array, uint8 (height, width, 3).")
        check_size("The array", rgb.shape[1], rgb.shape[0])
        return cls(np.array(rgb, order="C"))

    @property
    def width(self) -> int:
        picture = self.picture
        return picture.width if isinstance(picture, Planes) else int(picture.shape[1])

    @property
    def height(self) -> int:
        picture = self.picture
        return picture.height if isinstance(picture, Planes) else int(picture.shape[0])

    def rgb(self) -> Picture:
        """The whole frame as it is displayed, in a new array that the caller may draw on."""
        return self.scaled(Box(0, 0, self.width, self.height), self.width, self.height)

    def scaled(self, box: Box, width: int, height: int) -> Picture:
        """`box`, resized without aliasing, in a new RGB array."""
        if isinstance(self.picture, Planes):
            return self.picture.scaled(box, width, height)
        return resample(self.picture, box, width, height)


def check_size(name: str, width: int, height: int) -> None:
    if not (min(width, height) >= MIN_SIDE_PX and max(width, height) <= MAX_SIDE_PX):
        raise InputError(
            f"{name} is {width}x{height}: "
            f"scale it to between {MIN_SIDE_PX} and {MAX_SIDE_PX} px a side."
        )
