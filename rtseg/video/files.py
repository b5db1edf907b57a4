"""Video files, alone or one after another."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from itertools import chain, islice, takewhile
from pathlib import Path
from threading import Lock

import av
from av.container import InputContainer

from rtseg.errors import InputError
from rtseg.video.damage import lacks_its_end
from rtseg.video.decoder import Decoder
from rtseg.video.frame import Frame
from rtseg.video.source import DEFAULT_RATE, Source, SourceOptions
from rtseg.video.timing import frames_overdue

log = logging.getLogger(__name__)

_COUNT_PACKETS_BELOW_BYTES = 128 << 20
_SEEK_LEADS_S = (0, 1, 4, 16, math.inf)  # MPEG streams land on the key frame after the target
_BEFORE_THE_START_S = -10
_SEEK_TOLERANCE_S = 1e-4


class VideoFile(Source):
    def __init__(self, path: Path, options: SourceOptions) -> None:
        super().__init__(str(path), options)
        self.files = (path,)
        self._lock = Lock()  # closing a container under a thread that reads it would crash
        self._container = _open(path)
        with ExitStack() as on_error:
            on_error.enter_context(self._container)
            self._decoder = Decoder(self._container, self.name, options)
            self._decoded = self._decoder.frames()
            first = next(self._decoded, None)
            if first is None:
                raise InputError(f"{path} has no frame that decodes: check that it plays.")
            on_error.pop_all()
        self._first = [first]
        self.rate = self._decoder.rate
        stream, length = self._decoder.stream, self._container.duration
        self._stream_index = stream.index
        self._can_seek = self._decoder.uses_stamps and stream.start_time is not None
        self._stated_s = length / av.time_base if length and self._can_seek else None
        self._lacks_its_end = lacks_its_end(path, self._container.format.name)
        self.duration_s = self._stated_s
        if stream.duration and stream.time_base:
            self.duration_s = float(stream.duration * stream.time_base)
        elif length and "matroska" in self._container.format.name:  # which states its end
            start = self._container.start_time or 0
            self.duration_s = (length - start if length > start else length) / av.time_base
        counted = 0 if self._container.format.name == "avi" else stream.frames  # with padding
        self.frame_count = counted or round((self.duration_s or 0) * self.rate) or None

    def close(self) -> None:
        with self._lock:
            self._can_seek = False
            self._decoded.close()
            self._container.close()

    def _read(self) -> Iterator[Frame]:
        with self._lock:
            has_sought = self.options.start_s > 0 and self._seek()
        # Decoded on opening, but loading the model since then is no part of its latency.
        self._first = [replace(each, arrived_s=time.perf_counter()) for each in self._first]
        offset, continues = None if has_sought else 0, False
        try:
            for frame in chain(self._first, iter(self._next, None)):
                offset = self._index_at(frame.time_s) - frame.index if offset is None else offset
                if frame.time_s >= self.options.start_s - _SEEK_TOLERANCE_S:
                    frame.index, frame.continues, continues = frame.index + offset, continues, True
                    yield frame
                    if self.live:
                        self._decoder.catch_up.overdue = frames_overdue(frame, self._decoder.rate)
        finally:
            self._decoder.report_damage(self._stated_s, self._lacks_its_end)

    def _next(self) -> Frame | None:
        with self._lock:
            return next(self._decoded, None)

    def _seek(self) -> bool:
        """Go to a key frame before `start_s`. A file with no clock is decoded from its start."""
        if not self._can_seek:
            return False
        for lead_s in _SEEK_LEADS_S:
            self._decoded.close()
            with suppress(av.FFmpegError):
                self._decoder.seek(max(self.options.start_s - lead_s, _BEFORE_THE_START_S))
                self._first.clear()
            self._decoded = self._decoder.frames()
            self._first = self._first or list(islice(self._decoded, 1))
            if self._first and self._first[0].time_s <= self.options.start_s + _SEEK_TOLERANCE_S:
                break
        return True

    def _index_at(self, time_s: float) -> int:
        """Count the frames before a time. In a large file, take the rate to be constant."""
        path, period_s = self.files[0], 1 / self._decoder.rate
        if self._decoder.stamps_are_dts or path.stat().st_size > _COUNT_PACKETS_BELOW_BYTES:
            return round(time_s / period_s)
        with _open(path) as container:
            stream = container.streams[self._stream_index]
            start, tick_s = stream.start_time or 0, float(stream.time_base or 0)
            # No frame is shown before it is decoded, so later packets need not be read.
            packets = takewhile(
                lambda packet: packet.dts is None or (packet.dts - start) * tick_s < time_s,
                container.demux(stream),
            )
            stamps = (packet.pts for packet in packets if packet.pts is not None)
            try:
                return sum(0 <= (s - start) * tick_s < time_s - _SEEK_TOLERANCE_S for s in stamps)
            except av.FFmpegError:
                return round(time_s / period_s)


class Playlist(Source):
    """Videos as one: frames and times run on, and `frame.name` tells whose they are."""

    def __init__(self, folder: Path, videos: Sequence[Path], options: SourceOptions) -> None:
        super().__init__(str(folder), options)
        self.files = tuple(videos)

    def _read(self) -> Iterator[Frame]:
        index, end_s = 0, 0.0
        for path in self.files:
            first, start_s = index, end_s
            try:
                with closing(VideoFile(path, replace(self.options, start_s=0))) as video:
                    self.rate = video.rate
                    for frame in video._read():
                        frame.index, frame.name = first + frame.index, path.name
                        frame.time_s += start_s
                        index = frame.index + 1
                        end_s = frame.time_s + 1 / (self.rate or DEFAULT_RATE)
                        if frame.time_s >= self.options.start_s - _SEEK_TOLERANCE_S:
                            yield frame
            except InputError as error:
                log.warning("Skipped: %s", error)
        if index == 0:
            raise InputError(f"{self.name} holds no video that can be read: check that they play.")


def _open(path: Path) -> InputContainer:
    """The prefix keeps a colon in the name from being a protocol, and the whitelist keeps a
    playlist from reaching the network."""
    try:
        return av.open(f"file:{path}", "r", container_options={"protocol_whitelist": "file"})
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from None
    except av.FFmpegError:
        raise InputError(
            f"{path} is not a video, or has lost its header: check that it plays."
        ) from None
