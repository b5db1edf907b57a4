"""Arrays from the caller's own code, such as a ROS node."""

import math
import time
from collections.abc import Iterable, Iterator, Sized
from typing import cast

import numpy as np

from rtseg.arrays import Picture
from rtseg.errors import InputError
from rtseg.video.display import left_eye_of_rgb
from rtseg.video.frame import Frame
from rtseg.video.relay import Relayed
from rtseg.video.source import DEFAULT_RATE, SourceOptions
from rtseg.video.timing import arrived

Arrays = Iterable[Picture | tuple[Picture, float]]


class ArraySource(Relayed):
    """Times are the caller's own. Arrays that come without one are spaced by the rate.

    Under `realtime`, a list is played at those times. Anything without a length is a camera and is
    never held back, or what it had queued during warm-up would stay as delay.
    """

    def __init__(self, arrays: Arrays, options: SourceOptions) -> None:
        super().__init__("arrays", options)
        is_one_picture = isinstance(arrays, np.ndarray) and arrays.ndim == 3
        self._arrays: Arrays = [np.asarray(arrays)] if is_one_picture else arrays
        self.rate = options.rate
        self.frame_count = len(self._arrays) if isinstance(self._arrays, Sized) else None
        self.is_camera = options.realtime and self.frame_count is None

    def _read(self) -> Iterator[Frame]:
        start_s = time.perf_counter()
        for index, item in enumerate(self._arrays):
            now_s, spaced_s = time.perf_counter(), index / (self.rate or DEFAULT_RATE)
            self.has_callers_times = isinstance(item, tuple | list) and len(item) == 2
            own_s = now_s - start_s if self.is_camera and not self.rate else spaced_s
            rgb, time_s = item if self.has_callers_times else (item, own_s)
            if not isinstance(time_s, int | float | np.number) or not math.isfinite(time_s):
                raise InputError(f"Frame {index} has the time {time_s!r}: give it in seconds.")
            copied = cast(Picture, Frame.from_rgb(cast(Picture, rgb)).picture)
            picture = left_eye_of_rgb(copied, self.options.stereo)
            frame = Frame(picture, index, float(time_s), continues=index > 0)
            yield arrived(frame, now_s) if self.is_camera else frame
