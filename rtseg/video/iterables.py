"""Arrays from the caller's own code, such as a ROS node."""

import math
from collections.abc import Iterable, Iterator, Sized
from typing import cast

import numpy as np

from rtseg.arrays import Picture
from rtseg.errors import InputError
from rtseg.video.display import left_eye_of_rgb
from rtseg.video.frame import Frame
from rtseg.video.relay import Relayed
from rtseg.video.source import DEFAULT_RATE, SourceOptions

Arrays = Iterable[Picture | tuple[Picture, float]]


class ArraySource(Relayed):
    """Times are the caller's own. Arrays that come without one are spaced by the rate."""

    def __init__(self, arrays: Arrays, options: SourceOptions) -> None:
        super().__init__("arrays", options)
        is_one_picture = isinstance(arrays, np.ndarray) and arrays.ndim == 3
        self._arrays: Arrays = [np.asarray(arrays)] if is_one_picture else arrays
        self.rate = options.rate
        self.frame_count = len(self._arrays) if isinstance(self._arrays, Sized) else None

    def _read(self) -> Iterator[Frame]:
        for index, item in enumerate(self._arrays):
            is_pair = isinstance(item, tuple | list) and len(item) == 2
            rgb, time_s = item if is_pair else (item, index / (self.rate or DEFAULT_RATE))
            if not isinstance(time_s, int | float | np.number) or not math.isfinite(time_s):
                raise InputError(f"Frame {index} has the time {time_s!r}: give it in seconds.")
            # A copy, because camera libraries fill the same buffer again.
            picture = left_eye_of_rgb(Frame.from_rgb(cast(Picture, rgb)).rgb(), self.options.stereo)
            yield Frame(picture, index, float(time_s), continues=index > 0)
