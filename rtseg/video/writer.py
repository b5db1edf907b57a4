"""Write H.264 in a container that plays up to its last moment, however the writing ends."""

import struct
from contextlib import suppress
from fractions import Fraction
from functools import cache
from pathlib import Path

import av
import cv2

from rtseg.arrays import Picture
from rtseg.video import colour
from rtseg.video.cores import codec_threads
from rtseg.video.planes import as_array
from rtseg.video.resampling import shrink

# Fragments of a quarter second. A hybrid MP4 becomes an ordinary one when it is closed.
_FRAGMENTS = {"movflags": "hybrid_fragmented+default_base_moof", "frag_duration": "250000"}
CONTAINERS = {
    ".mp4": ("mp4", _FRAGMENTS),
    ".mov": ("mov", _FRAGMENTS),
    ".mkv": ("matroska", {"cluster_time_limit": "250"}),
}

# None may hold frames back, or a kill would lose them.
_SOFTWARE = "libx264"
_ENCODER_OPTIONS = {
    "h264_nvenc": {"preset": "p3", "tune": "ll", "rc": "constqp", "qp": "21", "delay": "0"},
    "h264_videotoolbox": {"realtime": "1", "b": "20M"},
    _SOFTWARE: {"preset": "ultrafast", "tune": "zerolatency", "crf": "21"},
}
_HARDWARE_SIDES_PX = range(160, 4097)
_TICK_S = Fraction(1, 120_000)  # divides the frame period of every common rate
_KEY_FRAME_EVERY_S = 2


class VideoWriter:
    """Takes RGB pictures of one size, at rising times. Writes no tags."""

    def __init__(self, path: Path, width: int, height: int, rate: float) -> None:
        self._is_even = width % 2 == height % 2 == 0  # 4:2:0 needs it
        fits_hardware = self._is_even and all(s in _HARDWARE_SIDES_PX for s in (width, height))
        encoder = best_encoder() if fits_hardware else _SOFTWARE
        name, options = CONTAINERS[path.suffix.lower()]
        self._path, self._is_mp4 = path, name != "matroska"
        self._container = av.open(
            f"file:{path}", "w", name, container_options={**options, "flush_packets": "1"}
        )
        stream = self._container.add_stream(
            encoder, Fraction(rate).limit_denominator(1001), _ENCODER_OPTIONS[encoder]
        )
        assert isinstance(stream, av.VideoStream)
        self._stream, codec = stream, stream.cctx
        self._period = round(1 / rate / _TICK_S)
        self._space = colour.colour_space(0, width, height)  # right even if a player ignores tags
        codec.width, codec.height = width, height
        codec.pix_fmt = "yuv420p" if self._is_even else "yuv444p"
        codec.time_base = stream.time_base = _TICK_S
        codec.colorspace, codec.color_range = self._space, colour.LIMITED_RANGE
        codec.gop_size, codec.max_b_frames = max(1, round(rate * _KEY_FRAME_EVERY_S)), 0
        codec.thread_count = codec_threads(width * height)
        self._last_tick = -1

    def write(self, rgb: Picture, time_s: float) -> None:
        codec = self._stream.cctx
        frame = av.VideoFrame(codec.width, codec.height, codec.pix_fmt or "")
        yuv = cv2.transform(rgb, colour.rgb_to_yuv(self._space, False))
        chroma = shrink(yuv, 2, 2) if self._is_even else yuv
        for index, plane in enumerate(frame.planes):
            as_array(plane)[:] = cv2.extractChannel(chroma if index else yuv, index)
        frame.pts = self._last_tick = max(round(time_s / _TICK_S), self._last_tick + 1)
        frame.time_base = _TICK_S
        self._encode(frame)

    def close(self) -> None:
        try:
            with self._container:
                self._encode(None)
        finally:
            if self._is_mp4 and self._path.is_file():
                _trim_cut_index(self._path)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._period
            self._container.mux(packet)


def _trim_cut_index(path: Path) -> None:
    """A full disk can end an MP4 inside an index, and then players refuse the whole file."""
    with path.open("r+b") as file:
        start, end = 0, path.stat().st_size
        while start < end:
            file.seek(start)
            size, kind, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
            size = long_size if size == 1 else size
            if size < 8 or start + size > end:
                if kind != b"mdat":  # cut pictures do no harm
                    file.truncate(start)
                return
            start += size


@cache
def best_encoder() -> str:
    """The first encoder that really encodes a frame here. FFmpeg lists them all regardless."""
    for name, options in _ENCODER_OPTIONS.items():
        with suppress(av.FFmpegError, ValueError):
            codec = av.CodecContext.create(name, "w")
            assert isinstance(codec, av.VideoCodecContext)
            codec.width, codec.height, codec.pix_fmt = 320, 240, "yuv420p"
            codec.time_base, codec.framerate = _TICK_S, Fraction(30)
            codec.options = dict(options)
            frame = av.VideoFrame(320, 240)
            frame.pts = 0
            if codec.encode(frame) + codec.encode(None):
                return name
    return _SOFTWARE
