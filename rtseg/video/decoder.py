"""Decode the video in an open container, carrying on past damage."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Generator
from contextlib import closing, suppress

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition

from rtseg.errors import InputError
from rtseg.video.backlog import CatchUp, Packet, Packets, outrun_a_camera
from rtseg.video.cores import codec_threads
from rtseg.video.damage import Damage
from rtseg.video.display import Display
from rtseg.video.driver_queue import DriverQueue
from rtseg.video.frame import MAX_SIDE_PX, Frame, check_size
from rtseg.video.source import DEFAULT_RATE, SourceOptions
from rtseg.video.timing import Timeline, arrived, seconds

_MPEG_GAP_S = 10  # in MPEG streams, which are spliced freely, a longer gap is a new clock
_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg renders text files as video
_RETRY_S = 0.002
_ERRORS_IN_A_ROW = 100  # after which a container is taken to have ended

log = logging.getLogger(__name__)


class Decoder:
    """Frames with their times, numbered from where decoding began."""

    def __init__(
        self, container: InputContainer, name: str, options: SourceOptions, *, live: bool = False
    ) -> None:
        self.stream = _video_stream(container, name)
        is_bare = _is_bare(container)
        given_rate = options.rate if is_bare else None
        self.rate, self.uses_stamps = given_rate or _rate(container, self.stream), not given_rate
        self.has_clock = bool(not is_bare or given_rate or self.stream.cctx.framerate)
        self.stamps_are_dts = container.format.name == "avi"  # which stores no display times
        self.catch_up = CatchUp()
        self.cut_off_by: int | None = None  # live only: the errno of a silence or a lost connection
        self.backlog: deque[Packet] = deque()  # read ahead, and not yet decoded
        self._container = container
        self._live = live
        self._is_mpeg_stream = Flags.ts_discont in Flags(container.format.flags)
        is_v4l2 = "v4l2" in container.format.name
        self._driver = DriverQueue(self.stream, self.rate) if is_v4l2 else None
        self._timeline = Timeline(1 / self.rate, _MPEG_GAP_S if self._is_mpeg_stream else math.inf)
        self._damage = Damage(name, container.format.name, 1 / self.rate)
        self._display = Display(name, options)
        self._time_s, self._index = 0.0, -1
        self._has_shown = self._awaits_key_frame = False
        codec, aspect = self.stream.cctx, self.stream.sample_aspect_ratio
        self._container_aspect = aspect if aspect != codec.sample_aspect_ratio else None
        codec.thread_count = codec_threads(codec.width * codec.height)
        codec.thread_type = "SLICE" if live else "AUTO"  # each frame thread delays by a frame
        codec.options = {"max_pixels": str((MAX_SIDE_PX + 64) ** 2)}

    def frames(
        self,
        silence_s: float = math.inf,
        through: Callable[[Packets], Generator[Packet | None]] | None = None,
    ) -> Generator[Frame]:
        """Decode to the end, or until no picture has come for `silence_s`.

        The packets go `through` that function, in place of `catch_up`.
        """
        raw = self._backlog_and_rest()
        packets = through(raw) if through else self.catch_up(raw, self._restart)
        with closing(raw), closing(packets):
            asked_s = time.perf_counter()
            for packet in packets:
                if packet is not None and not self._has_shown:
                    asked_s = time.perf_counter()  # the first key frame may be long in coming
                if time.perf_counter() - asked_s > silence_s:
                    break  # what FFmpeg still holds is stale
                if packet is not None and (frames := self._decode(packet)):
                    yield from frames
                    asked_s = time.perf_counter()
        self._damage.has_ended = True

    def comes_like_a_file(self, asked_s: float) -> bool:
        """Reads ahead to see whether the video outruns the wall clock, counted from `asked_s`."""
        if _is_bare(self._container):
            return False  # a stated rate may be slower than the camera's
        with closing(self._packets()) as packets:
            return outrun_a_camera(packets, 1 / self.rate, asked_s, self.backlog)

    def seek(self, time_s: float) -> None:
        """The next `frames` start at a key frame near `time_s`, usually before it."""
        offset = int(time_s / (self.stream.time_base or 1))
        self._container.seek((self.stream.start_time or 0) + offset, stream=self.stream)
        self._timeline.seek()
        self._damage.seek()
        self._awaits_key_frame = True

    def is_damaged_after(self, time_s: float) -> bool:
        return self._damage.lies_after(time_s)

    def report_damage(self, stated_length_s: float | None = None, is_cut: bool = False) -> None:
        """Log one message that says where, if anything was wrong."""
        self._damage.report(self._time_s, stated_length_s, is_cut)

    def _backlog_and_rest(self) -> Generator[Packet | None]:
        while self.backlog:
            yield self.backlog.popleft()
        yield from self._packets()

    def _packets(self) -> Generator[Packet | None]:
        """None while a live source has no picture. The last packet is empty, and flushes."""
        errors = 0
        while errors < _ERRORS_IN_A_ROW:
            try:
                for packet in self._container.demux():
                    errors = 0
                    self._damage.inspect(packet, self._time_s)
                    if self._is_wanted(packet):
                        self._awaits_key_frame = False
                        yield self._taken(packet)
                    elif self._live and self._has_shown:
                        yield None  # sound alone keeps no connection alive
                break
            except av.error.BlockingIOError:  # EAGAIN
                time.sleep(_RETRY_S)
                yield None
            except av.FFmpegError as error:
                if self._live and not isinstance(error, av.InvalidDataError):
                    self.cut_off_by = error.errno
                    break
                self._damage.note(self._time_s)
                errors += 1
        yield av.Packet()

    def _taken(self, packet: Packet) -> Packet | None:
        taken = self._driver.take(packet) if self._driver else packet
        if taken is None and self._has_shown:
            self.catch_up.skipped += 1
        return taken

    def _is_wanted(self, packet: Packet) -> bool:
        if not packet.size or packet.stream_index != self.stream.index:
            return False
        if packet.is_corrupt and not self._is_mpeg_stream:
            # The file's cut end, whose error would cost the other threads their frames.
            return self.stream.cctx.thread_count == 1
        return packet.is_keyframe or not self._awaits_key_frame

    def _decode(self, packet: Packet) -> list[Frame]:
        received_s, codec = time.perf_counter(), self.stream.cctx
        if self._driver and packet.size:
            received_s -= self._driver.age_s(packet)
        if codec.name in ("h264", "hevc") and not self.stamps_are_dts:
            self._damage.expect(packet)
        try:
            frames = [self._frame(each) for each in codec.decode(packet)]
        except (av.FFmpegError, InputError) as error:
            if isinstance(error, InputError) and not self._has_shown:
                raise  # later on, an impossible size is a damaged header
            self._damage.note(self._time_s)
            return []
        return [arrived(frame, received_s) for frame in frames] if self._live else frames

    def _restart(self) -> int:
        """Empty the decoder, and count what it held."""
        held, codec = 0, self.stream.cctx
        with suppress(av.FFmpegError):
            held = len(codec.decode(None))
        codec.flush_buffers()
        self._damage.expect_nothing()
        return held

    def _frame(self, decoded: av.VideoFrame) -> Frame:
        aspect = self._container_aspect or self.stream.cctx.sample_aspect_ratio
        picture = self._display(decoded, float(aspect or 1))
        stamp = decoded.dts if self.stamps_are_dts else decoded.pts
        stamp_s = seconds(stamp, self.stream.time_base) if self.uses_stamps else None
        skipped, self.catch_up.skipped = self.catch_up.skipped, 0
        self._time_s = self._timeline.next(stamp_s, skipped)
        self._index += 1 + skipped
        self._has_shown = True
        self._damage.receive(decoded, self._time_s)
        return Frame(picture, self._index, self._time_s, continues=self._index > 0)


def _video_stream(container: InputContainer, name: str) -> av.VideoStream:
    streams = [
        stream
        for stream in container.streams.video
        if not stream.disposition & Disposition.attached_pic
        and stream.cctx is not None
        and stream.cctx.name not in _TEXT_CODECS
    ]
    if not streams:
        found = "only sound" if container.streams.audio else "no video that can be decoded"
        raise InputError(f"{name} holds {found}: give a video or a picture.")
    stream = max(streams, key=lambda stream: stream.cctx.width * stream.cctx.height)
    defaults = [each for each in streams if each.disposition & Disposition.default]
    if defaults and stream not in defaults:
        log.warning("%s: reading its largest video track, which is not its default one.", name)
    if stream.cctx.width:
        check_size(name, stream.cctx.width, stream.cctx.height)
    return stream


def _is_bare(container: InputContainer) -> bool:
    """Pictures with no times. FFmpeg makes some up, at 25 fps."""
    kind = container.format
    return Flags.no_timestamps in Flags(kind.flags) or kind.name.endswith("_pipe")


def _rate(container: InputContainer, stream: av.VideoStream) -> float:
    if Flags.no_timestamps in Flags(container.format.flags):
        # The container's average is FFmpeg's default; the bitstream may know better.
        return float(stream.cctx.framerate or DEFAULT_RATE)
    # From a short look at H.264, FFmpeg guesses the rate of its fields.
    guess = min(filter(None, (stream.guessed_rate, stream.cctx.framerate)), default=DEFAULT_RATE)
    rate = float(stream.average_rate or guess)
    if container.format.name == "avi" and stream.guessed_rate:
        # A remuxed one is padded with empty frames, which its average counts.
        return min(rate, float(max(stream.guessed_rate, stream.cctx.framerate or 0)))
    return rate
