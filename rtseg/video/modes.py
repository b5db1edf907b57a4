"""A capture device's modes, and which one to use."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rtseg.errors import InputError
from rtseg.video.source import SourceOptions

COMPRESSED = ("mjpeg", "h264", "hevc")

_SMOOTH_RATE = 23.9
_FULL_RATE = 60  # more only drops frames
_FULL_HD = (1920, 1080)  # what towers send: a card stretches or pads it to any other shape
_FULL_HD_PIXELS = 1920 * 1200  # more only costs time: the network sees far fewer
_RATE_TOLERANCE = 0.002  # asking for 30 finds 29.97


class Mode(NamedTuple):
    width: int
    height: int
    rate: float
    format: str = ""  # in FFmpeg's words; empty where the system converts for us
    slowest: float = math.inf  # of a mode that takes any rate up to `rate`

    def __str__(self) -> str:
        start = f"{self.slowest:.4g}-" if self.slowest < self.rate else ""
        return f"{self.width}x{self.height} {start}{self.rate:.4g} fps {self.format}".strip()

    def nearest(self, rate: float) -> Mode:
        return Mode(self.width, self.height, min(max(rate, self.slowest), self.rate), self.format)


def choose_mode(name: str, modes: Sequence[Mode], options: SourceOptions) -> Mode:
    """The best of the modes that fit what the user asked for."""
    fitting = [
        mode
        for mode in (each.nearest(options.rate or _FULL_RATE) for each in modes)
        if options.size in (None, (mode.width, mode.height))
        and (options.rate is None or abs(mode.rate / options.rate - 1) < _RATE_TOLERANCE)
        and (options.format is None or mode.format in ("", options.format))
    ]
    if not fitting:
        best = ", ".join(map(str, ranked(modes)[:4]))
        raise InputError(
            f"{name} has no mode with that size, rate and format. "
            f"Its best are {best}; --list-devices shows them all."
        )
    if rate := options.rate:  # 59.94 and 60 rank alike, so the nearer must come first
        fitting.sort(key=lambda mode: abs(mode.rate - rate))
    return ranked(fitting)[0]


def ranked(modes: Sequence[Mode]) -> list[Mode]:
    """Smooth motion first, then size up to full HD, then rate, then the least compression."""

    def merit(mode: Mode) -> tuple[float, ...]:
        pixels, rate = mode.width * mode.height, mode.nearest(_FULL_RATE).rate
        return (
            min(rate, _SMOOTH_RATE),
            (mode.width, mode.height) == _FULL_HD,
            pixels if pixels <= _FULL_HD_PIXELS else -pixels,
            round(rate) if round(rate) <= _FULL_RATE else -rate,
            -COMPRESSED.index(mode.format) if mode.format in COMPRESSED else 1,
        )

    return sorted(dict.fromkeys(modes), key=merit, reverse=True)
