"""Arrays from the caller's own code, such as a ROS node."""

import logging
import math
import queue
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from itertools import islice
from typing import cast

import numpy as np

from rtseg.arrays import Picture
from rtseg.errors import InputError
from rtseg.video.display import displayed_rgb
from rtseg.video.frame import Frame
from rtseg.video.relay import POLL_S, Relayed
from rtseg.video.source import DEFAULT_RATE, SourceOptions
from rtseg.video.timing import arrived

type Item = Picture | tuple[Picture, float]
type Arrays = Iterable[Item] | queue.Queue[Item | None] | queue.SimpleQueue[Item | None]

_DOUBTFUL_STEP_S = 4.0  # what 250 fps looks like in milliseconds

log = logging.getLogger(__name__)


class ArraySource(Relayed):
    """Times are the caller's own. Arrays that come without one are spaced by the rate.

    Under `realtime`, a list is played at those times. Anything without a length is a camera and is
    never held back, or what it had queued during warm-up would stay as delay.
    """

    def __init__(self, arrays: Arrays, options: SourceOptions) -> None:
        super().__init__("arrays", options)
        self._arrays = self._items_of(arrays)
        self.rate = options.rate
        self.frame_count = len(self._arrays) if isinstance(self._arrays, Sized) else None
        self.is_camera = options.realtime and self.frame_count is None

    def _items_of(self, arrays: Arrays) -> Iterable[Item]:
        if isinstance(arrays, queue.Queue | queue.SimpleQueue):
            return self._until_none(arrays.get)
        if isinstance(arrays, np.ndarray) and arrays.ndim == 3:
            return [arrays]
        if isinstance(arrays, Iterable) or hasattr(arrays, "__getitem__"):
            return arrays
        raise InputError(
            f"Cannot read a {type(arrays).__name__}: "
            "give a path, a URL, a device, or an iterable or a queue.Queue of RGB arrays."
        )

    def _until_none(self, get: Callable[..., Item | None]) -> Iterator[Item]:
        """Never waits for long, or it would take an item that is meant for the next stream."""
        while not self._closed.is_set():
            with suppress(queue.Empty):
                if (item := get(timeout=POLL_S)) is None:
                    return
                yield item

    def _read(self) -> Iterator[Frame]:
        start_s = time.perf_counter()
        # The caller may go on with the rest of its iterator.
        count = self.most_frames and self.most_frames * self.options.every
        for index, item in enumerate(islice(self._arrays, None if self.live else count)):
            now_s, spaced_s = time.perf_counter(), index / (self.rate or DEFAULT_RATE)
            self.has_callers_times = isinstance(item, tuple | list) and len(item) == 2
            own_s = now_s - start_s if self.is_camera and not self.rate else spaced_s
            rgb, time_s = item if self.has_callers_times else (item, own_s)
            copied = cast(Picture, Frame.from_rgb(cast(Picture, rgb)).picture)
            if not isinstance(time_s, int | float | np.number) or not math.isfinite(time_s):
                raise InputError(f"Frame {index} has the time {time_s!r}: give it in seconds.")
            if index == 0:
                first_s = time_s
            elif index == 1 and self.has_callers_times and time_s - first_s >= _DOUBTFUL_STEP_S:
                log.warning(
                    "The first two frames are %g s apart, too far to track tools: "
                    "check that their times are in seconds.",
                    time_s - first_s,
                )
            picture = displayed_rgb(copied, self.options)
            frame = Frame(picture, index, float(time_s), continues=index > 0)
            yield arrived(frame, now_s) if self.is_camera else frame
