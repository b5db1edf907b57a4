"""Notice where a video is damaged or cut short, and say so once."""

import logging
import math
from collections import deque
from pathlib import Path
from typing import Any

import av

log = logging.getLogger(__name__)

_SHORTFALL_S = 0.2  # a file that ends this much before its stated length was cut short
_HEADER_BYTES = 128  # more than Matroska puts between two packets
_MISSING_FRAME_PERIODS = 1.5
_FRAMES_IN_A_DECODER = 64
_TS_PACKET_BYTES = (188, 192, 204)
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67\x01"  # its ID, and the start of a seven-byte length
_UNKNOWN_LENGTH = 2**56 - 1


class Damage:
    def __init__(self, name: str, format_name: str, period_s: float) -> None:
        self.has_ended = False
        self._name = name
        self._skips_silently = "matroska" in format_name
        self._period_s = period_s
        self._spots_s: list[float] = []  # the first and the last
        self._reached_s = 0.0  # the end of the latest packet of any stream, on the file's clock
        self._reached_byte: int | None = None
        self._awaited: deque[int] = deque(maxlen=_FRAMES_IN_A_DECODER)
        self._last_stamp = math.inf

    def note(self, time_s: float) -> None:
        self._spots_s = [*self._spots_s[:1], time_s]

    def lies_after(self, time_s: float) -> bool:
        return any(spot_s > time_s for spot_s in self._spots_s)

    def inspect(self, packet: av.Packet[Any], time_s: float) -> None:
        """Look at each packet of every stream. `time_s` is that of the latest frame."""
        stamp = packet.dts if packet.pts is None else packet.pts
        if packet.is_corrupt:
            self.note(time_s)
        if stamp is None or not packet.time_base:
            return
        end_s = float((stamp + (packet.duration or 0)) * packet.time_base)
        if self._skips_silently and packet.pos is not None:
            skipped_bytes = packet.pos - (self._reached_byte or packet.pos)
            skipped_periods = (end_s - self._reached_s) / self._period_s
            if skipped_bytes > _HEADER_BYTES and skipped_periods > _MISSING_FRAME_PERIODS:
                self.note(time_s)
            self._reached_byte = max(packet.pos, self._reached_byte or 0) + packet.size
        self._reached_s = max(self._reached_s, end_s)

    def expect(self, packet: av.Packet[Any]) -> None:
        """For codecs that may swallow a damaged frame without an error."""
        if packet.pts is not None and not packet.is_discard:
            self._awaited.append(packet.pts)

    def receive(self, frame: av.VideoFrame, time_s: float) -> None:
        stamp, last = frame.pts, self._last_stamp
        if frame.is_corrupt:
            self.note(time_s)
        if stamp is None or frame.interlaced_frame:  # which may have a packet for each field
            self._awaited.clear()
            return
        if any(last < awaited < stamp for awaited in self._awaited):
            self.note(time_s)
        if stamp in self._awaited:
            self._awaited.remove(stamp)
        self._last_stamp = stamp

    def expect_nothing(self) -> None:
        self._awaited.clear()
        self._last_stamp = math.inf

    def seek(self) -> None:
        self.expect_nothing()
        self._reached_byte, self._spots_s, self.has_ended = None, [], False

    def report(self, last_s: float, stated_length_s: float | None, is_cut: bool) -> None:
        if self.has_ended and any(stamp > self._last_stamp for stamp in self._awaited):
            self.note(last_s)
        faults = []
        if spots_s := sorted({round(time_s, 1) for time_s in self._spots_s}):
            faults.append("damaged near " + " to ".join(f"{time_s} s" for time_s in spots_s))
        if self.has_ended and self._reached_s < (stated_length_s or 0) - _SHORTFALL_S:
            faults.append(f"cut short at {last_s:.1f} s of {stated_length_s:.1f} s")
        elif self.has_ended and is_cut:
            faults.append(f"cut short at {last_s:.1f} s")
        if faults:
            what = " and ".join(faults)
            log.warning("%s is %s. Every frame that decodes was used.", self._name, what)


def lacks_its_end(path: Path, format_name: str) -> bool:
    """Whether the file's size shows a cut, in the formats that FFmpeg just stops reading."""
    size = path.stat().st_size
    if format_name == "mpegts":
        return all(size % packet_bytes for packet_bytes in _TS_PACKET_BYTES)
    if "matroska" not in format_name:
        return False
    with path.open("rb") as file:
        header, found, rest = file.read(_HEADER_BYTES).partition(_MATROSKA_SEGMENT)
    length = int.from_bytes(rest[:7], "big")
    return bool(found) and length != _UNKNOWN_LENGTH and size < len(header + found) + 7 + length
