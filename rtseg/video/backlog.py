"""Ways to keep a backlog of packets from becoming delay."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

import av
import numpy as np

from rtseg.video.timing import Timeline, seconds

type Packet = av.Packet[Any]
type Packets = Iterator[Packet | None]  # None while there is nothing to read

_MOST_HELD_PACKETS, _MOST_HELD_BYTES = 1000, 512 << 20
_STEADY_S = 0.5
_SPEED_TOLERANCE = 0.2
_FASTEST_CAMERA_FPS = 65
_LONGEST_CATCH_UP_S = 10.0  # in which a camera sends what it had kept for a new viewer
_REMEMBERED_PACKETS = 4096  # more than in the three segments that a playlist is joined at
_LONGEST_REPEAT_S = 3.0  # of downloading; a sender that repeats for longer has started again


def read_ahead(
    packets: Packets, period_s: float | None, on_camera: Callable[[], object]
) -> Generator[Packet | None]:
    """All of a pipe's `packets`, the first of them read on a thread as fast as they come.

    A camera's backlog looks just like a stored video, until it runs out and packets come at their
    own pace. Then `on_camera` is called. A writer that stays ahead is a stored video.
    `period_s` is None for video with no clock, which need only come evenly, at a camera's rate.
    """
    held: SimpleQueue[Packet | Exception | None] = SimpleQueue()
    closed = Event()

    def probe() -> None:
        pace = _Pace(period_s)
        try:
            for packet in packets:
                if packet is None:
                    continue
                held.put(packet)
                if pace.is_real_time(packet):
                    on_camera()
                    break
                if closed.is_set() or held.qsize() >= _room_for(packet):
                    break
        except Exception as error:
            held.put(error)
        held.put(None)

    thread = Thread(target=probe, name="rtseg-read-ahead", daemon=True)
    thread.start()
    try:
        while (item := held.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
        yield from packets
    finally:
        closed.set()
        thread.join()  # the container must outlive its reader


def outrun_a_camera(packets: Packets, period_s: float, asked_s: float, held: deque[Packet]) -> bool:
    """Whether video keeps coming faster than it plays. What is read to see goes into `held`."""
    pace = _Pace(period_s, least_speed=0)
    for packet in (each for each in packets if each and each.size):
        held.append(packet)
        if pace.is_real_time(packet):
            return False
        if len(held) >= _room_for(packet) or time.perf_counter() - asked_s > _LONGEST_CATCH_UP_S:
            break
    return pace.time_s > (1 + _SPEED_TOLERANCE) * (time.perf_counter() - asked_s)


def keep_from_last_key_frame(held: deque[Packet]) -> None:
    for _ in range(max((at for at, packet in enumerate(held) if packet.is_keyframe), default=0)):
        held.popleft()


def _room_for(packet: Packet) -> float:
    return min(_MOST_HELD_PACKETS, _MOST_HELD_BYTES / (packet.size or 1))


class _Pace:
    def __init__(self, period_s: float | None, least_speed: float = 1 - _SPEED_TOLERANCE) -> None:
        self._least_speed = least_speed
        self._timeline = Timeline(period_s) if period_s else None
        self._arrivals_s: list[float] = []
        self.time_s = self._began_s = 0.0  # on the video's clock

    def is_real_time(self, packet: Packet) -> bool:
        """Whether this packet ends a stretch in which the video kept step with the wall clock."""
        stamp_s = seconds(packet.dts, packet.time_base)
        self.time_s = self._timeline.next(stamp_s) if self._timeline else 0.0
        self._arrivals_s.append(time.perf_counter())
        wall_s = self._arrivals_s[-1] - self._arrivals_s[0]
        if wall_s < _STEADY_S:
            return False
        gaps_s, video_s = np.diff(self._arrivals_s), self.time_s - self._began_s
        self._arrivals_s, self._began_s = self._arrivals_s[-1:], self.time_s
        if self._timeline:
            return self._least_speed <= video_s / wall_s < 1 + _SPEED_TOLERANCE
        return bool(gaps_s.mean() > 1 / _FASTEST_CAMERA_FPS and gaps_s.max() < 3 * gaps_s.mean())


class CatchUp:
    """Skips a stored video's overdue packets, up to a key frame that is due too."""

    def __init__(self) -> None:
        self.overdue = 0  # frames; kept up to date by whoever has the clock
        self.skipped = 0  # frames; reset by whoever counts them

    def __call__(
        self, packets: Packets, restart_decoder: Callable[[], int]
    ) -> Generator[Packet | None]:
        """`restart_decoder` returns how many frames were still in it."""
        waiting: deque[Packet | None] = deque()
        resumed_at: int | None = None
        for packet in packets:
            stamp = None if packet is None else packet.pts
            if waiting and packet is not None and packet.is_keyframe:
                lost = len(waiting) + restart_decoder()
                self.skipped, self.overdue = self.skipped + lost, max(0, self.overdue - lost)
                waiting.clear()
                resumed_at = stamp
            elif resumed_at is not None and stamp is not None and stamp < resumed_at:
                self.skipped += 1  # shown before the key frame, and made from what was skipped
                continue
            else:
                resumed_at = None
            waiting.append(packet)
            while len(waiting) > self.overdue:
                yield waiting.popleft()
        yield from waiting


class Unrepeated:
    """Passes over what an earlier connection brought: a playlist is joined some segments back."""

    def __init__(self) -> None:
        self._seen: deque[tuple[int | None, int]] = deque(maxlen=_REMEMBERED_PACKETS)

    def __call__(self, packets: Packets) -> Generator[Packet | None]:
        is_new, began_s = False, time.perf_counter()
        for packet in packets:
            if packet is None:
                yield None
            elif is_new or (packet.is_keyframe and (packet.pts, packet.size) not in self._seen):
                is_new = True
                yield packet
                self._seen.append((packet.pts, packet.size))
            elif packet.is_keyframe and time.perf_counter() - began_s > _LONGEST_REPEAT_S:
                self._seen.clear()
