"""Ask a Linux capture device what it gives. FFmpeg's own listing leaves out the rates."""

import errno
import itertools
import math
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rtseg.video.modes import Mode

# From linux/videodev2.h: each request's number, and its structure up to the reserved tail.
_ENUM_FORMATS = 0xC0405602, "III32s4s"  # index, type, flags, description, fourcc
_ENUM_SIZES = 0xC02C564A, "I4sI6I"  # index, fourcc, kind, then a size or a range of them
_ENUM_INTERVALS = 0xC034564B, "16x5I"  # kind, the shortest period, and a range's longest
_QUERY_CAPABILITIES = 0x80685600, "88xI12x"  # device_caps
_VIDEO_CAPTURE = _DISCRETE = 1
_CAPTURES_VIDEO = 0x1001  # in one plane or in several

_FORMATS = {
    b"MJPG": "mjpeg",
    b"JPEG": "mjpeg",
    b"H264": "h264",
    b"HEVC": "hevc",
    b"YUYV": "yuyv422",
    b"UYVY": "uyvy422",
    b"NV12": "nv12",
    b"YU12": "yuv420p",
    b"RGB3": "rgb24",
    b"BGR3": "bgr24",
}


def gives_pictures(node: str) -> bool:
    """FFmpeg also lists a card's nodes for metadata, teletext and radio, under the same name."""
    import fcntl  # absent on Windows

    request, layout = _QUERY_CAPABILITIES
    try:
        with Path(node).open("rb", buffering=0) as file:
            reply = fcntl.ioctl(file.fileno(), request, bytes(struct.calcsize(layout)))
    except OSError:
        return True  # opening it will say what is wrong
    return bool(struct.unpack(layout, reply)[0] & _CAPTURES_VIDEO)


def v4l2_modes(path: str) -> list[Mode]:
    descriptor = os.open(path, os.O_RDWR | os.O_NONBLOCK)
    try:
        return [
            Mode(width, height, fastest, _FORMATS[fourcc], slowest)
            for *_, fourcc in _entries(descriptor, _ENUM_FORMATS, struct.pack("I", _VIDEO_CAPTURE))
            if fourcc in _FORMATS
            for width, height in _sizes(descriptor, fourcc)
            for fastest, slowest in _rates(descriptor, struct.pack("4sII", fourcc, width, height))
        ]
    finally:
        os.close(descriptor)


def _sizes(descriptor: int, fourcc: bytes) -> Iterator[tuple[int, int]]:
    """A card that gives a range takes its size from its input, so nothing is to be chosen."""
    for _, _, kind, width, height, *_ in _entries(descriptor, _ENUM_SIZES, fourcc):
        if kind == _DISCRETE:
            yield width, height


def _rates(descriptor: int, query: bytes) -> Iterator[tuple[float, float]]:
    for kind, seconds, frames, *longest in _entries(descriptor, _ENUM_INTERVALS, query):
        if seconds and frames:
            is_range = kind != _DISCRETE and all(longest)
            yield frames / seconds, longest[1] / longest[0] if is_range else math.inf


def _entries(descriptor: int, request: tuple[int, str], query: bytes) -> Iterator[tuple[Any, ...]]:
    """Repeat a request with rising indices, until the driver has no more."""
    import fcntl  # absent on Windows

    number, layout = request
    for index in itertools.count():
        buffer = (struct.pack("I", index) + query).ljust(number >> 16 & 0x3FFF, b"\0")
        try:
            yield struct.unpack_from(layout, fcntl.ioctl(descriptor, number, buffer))
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTTY):
                raise
            return
