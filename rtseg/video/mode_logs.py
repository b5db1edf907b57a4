"""A device's modes on Windows and macOS, which FFmpeg tells only in its log."""

import re

from rtseg.video.modes import Mode

_DSHOW_MODE = re.compile(
    r"(?:vcodec|pixel_format)=(\w+)\s+min s=\S+ fps=([\d.e+-]+|inf) max s=(\d+)x(\d+) fps=([\d.]+)"
)
# FFmpeg takes only the top of each of these ranges.
_AVFOUNDATION_MODE = re.compile(r"(\d+)x(\d+)@\[[\d.]+ ([\d.]+)\]fps")
_TICKS_A_SECOND = 10_000_000


def parse_modes(log: str) -> list[Mode]:
    return [
        Mode(int(width), int(height), _dshow_rate(fastest), format_name, float(slowest))
        for format_name, slowest, width, height, fastest in _DSHOW_MODE.findall(log)
    ] + [
        Mode(int(width), int(height), float(rate))
        for width, height, rate in _AVFOUNDATION_MODE.findall(log)
    ]


def _dshow_rate(printed: str) -> float:
    """A period is whole ticks. FFmpeg prints six digits of its rate and rounds a request down to
    a tick, so it would refuse the very 59.9402 that it lists."""
    ticks = int(_TICKS_A_SECOND / float(printed))
    if f"{_TICKS_A_SECOND / ticks:g}" == printed:
        return float(printed)
    return _TICKS_A_SECOND / (ticks + 1.5)  # the middle of the next tick
