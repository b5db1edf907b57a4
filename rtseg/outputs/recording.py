"""The annotated or the clean picture as a video, at the source's size and timing."""

import logging
from pathlib import Path

import cv2

from rtseg.arrays import Picture
from rtseg.outputs.border import black_out_border
from rtseg.overlay import draw_overlay
from rtseg.result import Result
from rtseg.video.source import DEFAULT_RATE, Source
from rtseg.video.timing import Timeline
from rtseg.video.writer import VideoWriter
from rtseg.views.field import Box

_LONGEST_HOLD_S = 3600  # an MP4 cannot show one frame for more than a few hours

log = logging.getLogger(__name__)


class Recorder:
    """Keeps the first frame's size, and fits any other size inside it."""

    def __init__(self, path: Path, source: Source, *, annotated: bool, blank_border: bool) -> None:
        self._path = path
        self._live = source.live
        self._annotated = annotated
        self._blank_border = blank_border
        self._rate = (source.rate or DEFAULT_RATE) / source.options.every
        self._timeline = Timeline(1 / self._rate, _LONGEST_HOLD_S)
        self._writer: VideoWriter | None = None
        self._size = (0, 0)
        self._unblanked: list[int] = []

    def write(self, result: Result) -> None:
        if self._writer is None:
            self._size = result.source.width, result.source.height
            self._writer = VideoWriter(self._path, *self._size, self._rate)
        if not self._live and not result.source.continues:  # such as a seek in the viewer
            self._timeline.cut()
        self._writer.write(self._picture(result), self._timeline.next(result.time_s))

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()
        if frames := self._unblanked:
            log.warning(
                "%s: nothing was blanked in frames that show no border (%d, from frame %d to %d). "
                "Check them for names, or set --field.",
                self._path,
                len(frames),
                frames[0],
                frames[-1],
            )

    def _picture(self, result: Result) -> Picture:
        frame, (width, height) = result.source, self._size
        scale = min(width / frame.width, height / frame.height)
        fitted = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
        picture = frame.scaled(Box(0, 0, frame.width, frame.height), *fitted)
        if self._blank_border and not black_out_border(picture, result):
            self._unblanked.append(result.frame)
        if self._annotated:
            draw_overlay(picture, result)
        if fitted == self._size:
            return picture
        across, down = width - fitted[0], height - fitted[1]
        margins = down // 2, down - down // 2, across // 2, across - across // 2
        return cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT)
