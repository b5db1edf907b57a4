"""Decode the video in an open container, carrying on past damage."""

import logging
import math
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from rtseg.errors import InputError
from rtseg.video.cores import codec_threads
from rtseg.video.display import Display
from rtseg.video.frame import MAX_SIDE_PX, Frame, check_size
from rtseg.video.source import DEFAULT_RATE, SourceOptions
from rtseg.video.timing import Timeline

log = logging.getLogger(__name__)

_SHORTFALL_S = 0.2  # a file that ends this much before its stated length was cut short
_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg renders text files as video
_RETRY_S = 0.002
_ERRORS_IN_A_ROW = 100  # after which a container is taken to have ended


def open_container(target: Any, **arguments: Any) -> InputContainer:
    """Tags are never used, so badly encoded ones must not stop a video from opening."""
    container: InputContainer = av.open(target, "r", metadata_errors="replace", **arguments)
    return container


class Decoder:
    """Frames with their times. `frame.index` is left to the caller."""

    def __init__(
        self, container: InputContainer, name: str, options: SourceOptions, *, live: bool = False
    ) -> None:
        self.stream = _video_stream(container, name)
        self.rate = _rate(container, self.stream, options)
        self.timeline = Timeline(1 / self.rate)
        self._reached_s = 0.0  # the end of the latest packet of any stream, on the file's clock
        self._damaged_s: list[float] = []  # when damage was first and last seen
        self._has_ended = False
        self._container = container
        self._name = name
        self._live = live
        self._time_s = 0.0
        self.stamps_are_dts = container.format.name == "avi"  # which stores no display times
        self.is_mpeg_stream = Flags.ts_discont in Flags(container.format.flags)
        self._packets_are_borrowed = "v4l2" in container.format.name  # they go with the device
        self._display = Display(name, options)
        codec, aspect = self.stream.codec_context, self.stream.sample_aspect_ratio
        self._container_aspect = aspect if aspect != codec.sample_aspect_ratio else None
        codec.thread_count = codec_threads(codec.width * codec.height)
        codec.thread_type = "SLICE" if live else "AUTO"  # each frame thread delays by a frame
        codec.options = {"max_pixels": str((MAX_SIDE_PX + 64) ** 2)}

    def frames(self, silence_s: float = math.inf) -> Generator[Frame, None, None]:
        """Decode to the end, or until nothing has come for `silence_s`."""
        with closing(self._packets()) as packets:
            asked_s = time.perf_counter()
            for packet in packets:
                if time.perf_counter() - asked_s > silence_s:
                    break  # what FFmpeg still holds is stale
                if packet is None:
                    time.sleep(_RETRY_S)
                    continue
                yield from self._decode(packet)
                asked_s = time.perf_counter()
        self._has_ended = True

    def report_damage(self, stated_length_s: float | None = None) -> None:
        """Log one message that says where, if anything was wrong."""
        faults = []
        if damaged_s := sorted({round(time_s, 1) for time_s in self._damaged_s}):
            faults.append("damaged near " + " to ".join(f"{time_s} s" for time_s in damaged_s))
        if self._has_ended and self._reached_s < (stated_length_s or 0) - _SHORTFALL_S:
            faults.append(f"cut short at {self._time_s:.1f} s of {stated_length_s:.1f} s")
        if faults:
            log.warning(
                "%s is %s. Every frame that decodes was used.", self._name, " and ".join(faults)
            )

    def _packets(self) -> Generator["av.Packet[Any] | None", None, None]:
        """None while a device has no frame ready. The last packet is empty, and flushes."""
        errors = 0
        while errors < _ERRORS_IN_A_ROW:
            try:
                for packet in self._container.demux():
                    errors = 0
                    if packet.pts is not None and packet.time_base:
                        end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                        self._reached_s = max(self._reached_s, end_s)
                    if packet.size and packet.stream_index == self.stream.index:
                        yield _copied(packet) if self._packets_are_borrowed else packet
                break
            except av.error.BlockingIOError:  # EAGAIN
                yield None
            except av.FFmpegError as error:
                self._note_damage()
                if self._live and not isinstance(error, av.InvalidDataError):
                    break
                errors += 1
        yield av.Packet()

    def _decode(self, packet: "av.Packet[Any]") -> Iterator[Frame]:
        arrived_s = time.perf_counter()
        codec = self.stream.codec_context
        if packet.is_corrupt:
            self._note_damage()
            if codec.thread_count > 1 and not self.is_mpeg_stream:
                return  # the file's cut end: its error would cost the other threads their frames
        try:
            pictures = codec.decode(packet)
        except av.FFmpegError:
            self._note_damage()
            return
        for decoded in pictures:
            stamp = decoded.dts if self.stamps_are_dts else decoded.pts
            time_base = self.stream.time_base
            stamp_s = float(stamp * time_base) if stamp is not None and time_base else None
            self._time_s = self.timeline.next(stamp_s)
            if decoded.is_corrupt:
                self._note_damage()
            aspect = self._container_aspect or codec.sample_aspect_ratio
            picture = self._display(decoded, float(aspect or 1))
            yield Frame(
                picture,
                time_s=self._time_s,
                arrived_s=arrived_s if self._live else time.perf_counter(),
            )

    def _note_damage(self) -> None:
        self._damaged_s = [*self._damaged_s[:1], self._time_s]


def _copied(packet: "av.Packet[Any]") -> "av.Packet[Any]":
    copy = av.Packet(packet.size)  # with the padding that decoders read into
    copy.update(bytes(packet))
    copy.pts, copy.dts = packet.pts, packet.dts
    return copy


def _video_stream(container: InputContainer, name: str) -> av.VideoStream:
    streams = [
        stream
        for stream in container.streams.video
        if not stream.disposition & Disposition.attached_pic
        and stream.codec_context is not None
        and stream.codec_context.name not in _TEXT_CODECS
    ]
    if not streams:
        found = "only sound" if container.streams.audio else "no video that can be decoded"
        raise InputError(f"{name} holds {found}: give a video or a picture.")
    stream = max(streams, key=lambda stream: stream.width * stream.height)
    if stream.width:
        check_size(name, stream.width, stream.height)
    return stream


def _rate(container: InputContainer, stream: av.VideoStream, options: SourceOptions) -> float:
    if Flags.no_timestamps in Flags(container.format.flags):
        # The container's average is FFmpeg's default; the bitstream may know better.
        return options.rate or float(stream.codec_context.framerate or DEFAULT_RATE)
    return float(stream.average_rate or stream.guessed_rate or DEFAULT_RATE)
