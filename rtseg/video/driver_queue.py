"""The frames that wait in a Linux capture driver. FFmpeg has it keep dozens, oldest first."""

import math
import time

import av

from rtseg.video.backlog import Packet

_LONGEST_WAIT_S = 60  # a stamp that seems older is not on the monotonic clock
_STALE_PERIODS = 2
_NEED_EVERY_PACKET = ("h264", "hevc")


class DriverQueue:
    """Goes by the driver's stamps, which say when it received each frame."""

    def __init__(self, stream: av.VideoStream, rate: float) -> None:
        self._tick_s = float(stream.time_base or 1)
        can_skip = stream.cctx.name not in _NEED_EVERY_PACKET
        self._patience_s = _STALE_PERIODS / rate if can_skip else math.inf
        self._least_age_s = math.inf  # the card's own delay, which skipping cannot win back

    def take(self, packet: Packet) -> Packet | None:
        """A copy, since the driver's buffers go with the device; None if it has waited too long."""
        if 0 <= (age_s := self.age_s(packet)) < _LONGEST_WAIT_S:
            stamp, self._least_age_s = packet.pts, min(self._least_age_s, age_s)
            if age_s - self._least_age_s > self._patience_s:
                return None
        else:
            stamp = int(time.monotonic() / self._tick_s)
        copy = av.Packet(packet.size)  # with the padding that decoders read into
        copy.update(bytes(packet))
        copy.pts = copy.dts = stamp
        return copy

    def age_s(self, packet: Packet) -> float:
        return time.monotonic() - (packet.pts or 0) * self._tick_s
