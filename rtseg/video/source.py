"""What every source of frames has in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Literal, get_args

from rtseg.errors import InputError
from rtseg.video.frame import Frame
from rtseg.video.liveness import watched
from rtseg.video.timing import paced

Stereo = Literal["side-by-side", "side-by-side-half", "stacked", "stacked-half", "rows"]

DEFAULT_RATE = 30.0  # frames a second, where neither the source nor the user gives one


@dataclass(frozen=True)
class SourceOptions:
    realtime: bool = False  # treat a file, pipe or iterable as a camera
    start_s: float = 0.0  # where to begin in a video or a folder of pictures
    every: int = 1
    sequence: bool = False  # a folder's pictures are the frames of one video
    stereo: Stereo | None = None
    deinterlace: bool = False  # even where the video does not say that it is interlaced
    size: tuple[int, int] | None = None  # a capture device's width and height
    rate: float | None = None  # of a capture device, or of frames that bring no times
    format: str | None = None  # a capture device's, in FFmpeg's words: mjpeg, yuyv422

    def __post_init__(self) -> None:
        if self.every < 1:
            raise InputError(f"Cannot take one frame in {self.every}: give 1 or more.")
        if self.rate is not None and not 0.001 <= self.rate <= 1000:
            raise InputError(f"Cannot use a rate of {self.rate} fps: give 0.001 to 1000.")
        if self.stereo not in (None, *get_args(Stereo)):
            layouts = ", ".join(get_args(Stereo))
            raise InputError(f"No stereo layout is called {self.stereo!r}: use one of {layouts}.")


class Source(ABC):
    """Frames from anywhere, to be read once. Damage and skipped files go to `logging`."""

    frame_count: int | None = None  # of the whole source, whatever `every` and `start_s` skip
    rate: float | None = None
    duration_s: float | None = None
    files: tuple[Path, ...] = ()  # what it reads, which no output may replace
    most_frames: int | None = None  # that will be taken, so that no more need be read ahead

    def __init__(self, name: str, options: SourceOptions) -> None:
        self.name = name  # never holds a password
        self.options = options
        self.live = options.realtime  # whether to drop frames when late

    def frames(self, stop: Event) -> Iterator[Frame]:
        """Every wanted frame, until the source ends or `stop` is set."""
        continues = True  # a cut in a skipped frame is still a cut
        every, due = self.options.every, math.inf  # a live source may skip the frame that is due
        for frame in self._feed(stop):
            if stop.is_set():
                return
            continues &= frame.continues
            is_due = frame.index % every == 0 or frame.index > due
            due = frame.index - frame.index % every + every
            if is_due or not frame.has_signal:
                frame.continues, continues = continues, True
                yield frame

    def close(self) -> None:  # noqa: B027  (not every source holds anything)
        """Release the file or device. Safe to call twice, and from any thread."""

    def _feed(self, stop: Event) -> Iterator[Frame]:
        return watched(paced(self._read(), stop)) if self.live else self._read()

    @abstractmethod
    def _read(self) -> Iterator[Frame]:
        """The frames, as fast as they come."""
