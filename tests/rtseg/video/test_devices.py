"""No card is at hand, so these stand in for the driver and for FFmpeg's device back ends."""

import errno
import os
import random
import struct
import time
from contextlib import closing
from io import BytesIO
from itertools import islice
from threading import Event

import av
import pytest

from rtseg.errors import InputError
from rtseg.video import devices
from rtseg.video.devices import Device, describe_devices, find_device, linux_device
from rtseg.video.mode_logs import parse_modes
from rtseg.video.modes import Mode, choose_mode
from rtseg.video.sources import SourceOptions, open_source
from rtseg.video.v4l2 import v4l2_modes
from video_files import count_to, numbers, write_video

VIDEO, TELETEXT, METADATA = 0x1, 0x10, 0x800000  # what a V4L2 node can capture
USB_CARD = [
    Mode(1920, 1080, 5, "yuyv422"),
    Mode(640, 480, 30, "yuyv422"),
    Mode(3840, 2160, 30, "mjpeg"),
    Mode(1920, 1080, 30, "mjpeg"),
    Mode(1280, 720, 60, "mjpeg"),
    Mode(640, 480, 30, "mjpeg"),
]


@pytest.mark.parametrize(
    ("asked", "chosen"),
    [
        ({}, Mode(1920, 1080, 30, "mjpeg")),
        ({"rate": 60}, Mode(1280, 720, 60, "mjpeg")),
        ({"size": (640, 480)}, Mode(640, 480, 30, "yuyv422")),
        ({"size": (1920, 1080), "format": "yuyv422"}, Mode(1920, 1080, 5, "yuyv422")),
    ],
)
def test_the_best_real_mode_is_chosen(asked, chosen):
    assert choose_mode("card", USB_CARD, SourceOptions(**asked)) == chosen


def test_a_card_that_scales_is_asked_for_full_hd_and_not_a_little_more():
    sizes = [(1280, 720), (1920, 1200), (2048, 1080), (1920, 1080)]
    modes = [Mode(*size, 60) for size in sizes]
    assert choose_mode("card", modes, SourceOptions()) == Mode(1920, 1080, 60)
    assert choose_mode("card", modes[:2], SourceOptions()) == Mode(1920, 1200, 60)


@pytest.mark.parametrize(("asked", "chosen"), [(59.94, 60000 / 1001), (60, 60)])
@pytest.mark.parametrize("order", [1, -1])
def test_59_94_is_told_from_60_where_a_card_has_both(asked, chosen, order):
    modes = [Mode(1920, 1080, 60), Mode(1920, 1080, 60000 / 1001)][::order]
    assert choose_mode("card", modes, SourceOptions(rate=asked)).rate == chosen


@pytest.mark.parametrize(("asked", "chosen"), [(None, 60), (25, 25), (90, 90), (4.995, 5)])
def test_a_range_gives_the_rate_that_is_asked_for_or_else_60(asked, chosen):
    modes = [Mode(1920, 1080, 30), Mode(1920, 1080, 120, slowest=5)]
    assert choose_mode("card", modes, SourceOptions(rate=asked)) == Mode(1920, 1080, chosen)
    with pytest.raises(InputError, match="best are 1920x1080 5-120 fps, 1920x1080 30 fps"):
        choose_mode("card", modes, SourceOptions(rate=2))


def test_a_mode_that_does_not_exist_is_refused_with_those_that_do():
    with pytest.raises(InputError, match="1920x1080 30 fps mjpeg"):
        choose_mode("card", USB_CARD, SourceOptions(rate=50))


@pytest.mark.parametrize(
    ("back_end", "log", "settings"),
    [
        (
            "avfoundation",
            "  1920x1080@[29.970030 29.970030]fps\n  640x480@[1.000000 30.000000]fps\n",
            {"video_size": "1920x1080", "framerate": "29.970030"},
        ),
        (
            "dshow",
            "  pixel_format=yuyv422  min s=1920x1080 fps=5 max s=1920x1080 fps=5 (tv, bt709)\n"
            "  vcodec=mjpeg  min s=1920x1080 fps=10 max s=1920x1080 fps=30\n",
            {"video_size": "1920x1080", "framerate": "30.000000", "rtbufsize": "32M"},
        ),
    ],
)
def test_macos_and_windows_are_asked_for_exactly_a_listed_mode(
    monkeypatch, back_end, log, settings
):
    def listing(*_, **__):
        for line in log.splitlines(keepends=True):
            av.logging.log(av.logging.INFO, back_end, line)
        raise av.error.ExitError(0, "listed")

    monkeypatch.setattr(devices, "BACK_END", back_end)
    monkeypatch.setattr(av, "open", listing)
    assert len(parse_modes(log)) == 2
    assert Device(0, "Card", "0").settings(SourceOptions(rate=30)) == settings


@pytest.mark.parametrize("slowest", ["0", "inf", "4.65661e-10"])
def test_a_windows_mode_whose_slowest_rate_is_nonsense_is_kept(slowest):
    modes = parse_modes(f"vcodec=mjpeg  min s=64x48 fps={slowest} max s=64x48 fps=30")
    assert choose_mode("card", modes, SourceOptions()) == Mode(64, 48, 30, "mjpeg")


def dshow_period(monkeypatch, shortest, longest, **asked):
    """The period, in 100 ns, that FFmpeg asks of a card that lists this range of them."""
    log = f"vcodec=mjpeg  min s=64x48 fps={1e7 / longest:g} max s=64x48 fps={1e7 / shortest:g}"
    monkeypatch.setattr(devices, "BACK_END", "dshow")
    monkeypatch.setattr(Device, "modes", lambda _: parse_modes(log))
    settings = Device(0, "Card", "0").settings(SourceOptions(**asked))
    del settings["rtbufsize"]
    # Raw video has the same parser of rates.
    with av.open(BytesIO(bytes(9216)), format="rawvideo", container_options=settings) as raw:
        return int(10**7 * raw.streams.video[0].time_base)


@pytest.mark.parametrize("period", [166666, 166667, 166833, 200000, 333333, 333667, 417083, 666666])
def test_windows_is_asked_for_the_very_period_that_a_card_lists(monkeypatch, period):
    assert dshow_period(monkeypatch, period, period) == period


def test_windows_is_asked_for_a_period_within_a_cards_range(monkeypatch):
    # Of longer periods, several print alike.
    for shortest in random.Random(0).sample(range(100_000, 310_000), 200):
        assert shortest <= dshow_period(monkeypatch, shortest, 2_000_000) <= 2_000_000
    assert dshow_period(monkeypatch, 166666, 2_000_000, rate=25) == 400_000


def test_a_linux_driver_is_asked_for_formats_sizes_and_rates(monkeypatch):
    offered = {
        b"YUYV": {(1920, 1080): [(1, 1, 5)], (640, 480): [(2, 1, 90, 2, 15)]},
        b"MJPG": {(1280, 720): [(1, 1001, 60000), (1, 1, 30)]},
    }

    def driver(_, request, data):
        """Answers at the offsets of linux/videodev2.h."""
        reply, (index, fourcc, *size) = bytearray(data), struct.unpack_from("I4sII", data)
        try:
            if request & 0xFF == 2:
                reply[44:48] = list(offered)[index]
            elif request & 0xFF == 74:
                reply[8:20] = struct.pack("3I", 1, *list(offered[fourcc])[index])
            else:
                periods = offered[fourcc][tuple(size)][index]
                struct.pack_into(f"{len(periods)}I", reply, 16, *periods)
        except IndexError:
            raise OSError(errno.EINVAL, "no more") from None
        return bytes(reply)

    monkeypatch.setattr("fcntl.ioctl", driver)
    assert list(map(str, v4l2_modes("/dev/null"))) == [
        "1920x1080 5 fps yuyv422",
        "640x480 7.5-90 fps yuyv422",
        "1280x720 59.94 fps mjpeg",
        "1280x720 30 fps mjpeg",
    ]


@pytest.fixture
def card(monkeypatch):
    """Plugs in one card. Call it with what FFmpeg is to do on opening the card."""
    info = av.device.DeviceInfo("/dev/video7", "USB Video", False, [])
    monkeypatch.setattr(devices, "BACK_END", "v4l2")
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: [info])
    monkeypatch.setattr(devices, "v4l2_modes", lambda _: USB_CARD)
    return lambda opener: monkeypatch.setattr(av, "open", opener)


class Hesitant:
    """A container that says EAGAIN before each packet, and is unplugged after the last."""

    format = av.ContainerFormat("v4l2")

    def __init__(self, path):
        self._container = av.container.open(path)  # av.open now opens the card
        self._packets = self._container.demux()
        self.streams = self._container.streams

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._container.close()

    def demux(self):
        packet = next(self._packets)
        if not packet.size:
            raise av.error.OSError(errno.ENODEV, "No such device")
        yield packet
        raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")


@pytest.mark.parametrize("called", [7, "7", "usb video"])
def test_a_card_is_waited_for_and_opened_again_when_unplugged(card, tmp_path, called):
    path = write_video(tmp_path / "a.nut", count_to(5), codec="rawvideo", pixels="yuyv422")
    asked = []
    card(lambda *_, **arguments: asked.append(arguments["container_options"]) or Hesitant(path))
    with closing(open_source(called)) as source:
        frames = (frame for frame in source.frames(Event()) if frame.has_signal)
        shown = "".join(map(str, numbers(islice(frames, 10))))
    assert "01234" in shown
    assert source.name == "USB Video (64x48 25 fps yuyv422)"
    assert asked[0] == asked[1]
    assert asked[0] == {
        "video_size": "1920x1080",
        "framerate": "30.000000",
        "input_format": "mjpeg",
    }


def frames_after_waits(card, path, waits_s):
    """From a card whose frames have waited so long in its driver; None for a stamp of 0."""
    waits_s, wanted = iter(waits_s), Event()

    class Queued(Hesitant):
        def demux(self):
            wanted.wait()
            for packet in super().demux():
                wait_s = next(waits_s, None)
                packet.pts = int((time.monotonic() - wait_s) / packet.time_base) if wait_s else 0
                yield packet

    card(lambda *_, **__: Queued(path))
    with closing(open_source(7)) as source:
        frames = source.frames(Event())
        assert not next(frames).has_signal
        wanted.set()
        shown = islice((frame for frame in frames if frame.has_signal), 4)
        return [(frame, time.perf_counter() - frame.arrived_s) for frame in shown]


@pytest.mark.parametrize(("codec", "shown"), [("mjpeg", [0, 1, 4, 5]), ("libx264", [0, 1, 2, 3])])
def test_a_wait_in_the_driver_counts_as_latency_and_stale_frames_as_dropped(
    card, tmp_path, codec, shown
):
    form = {"codec": codec, "pixels": "yuvj420p", "options": {"bf": "0"}}
    path = write_video(tmp_path / "a.nut", count_to(9), rate=1, **form)
    frames, ages_s = zip(*frames_after_waits(card, path, [5, 6, 9, 8, 5, 5]), strict=True)
    assert numbers(frames) == [frame.index - frames[0].index for frame in frames] == shown
    assert min(ages_s) >= 5


def test_frames_that_the_driver_does_not_stamp_are_timed_by_arrival(card, tmp_path):
    path = write_video(tmp_path / "a.nut", count_to(9), codec="rawvideo", pixels="yuyv422")
    (first, _), *_, (last, _) = frames_after_waits(card, path, [])
    assert last.time_s - first.time_s > 0.003  # each EAGAIN is followed by a short sleep
    assert time.perf_counter() - first.arrived_s < 10


@pytest.mark.parametrize(
    ("code", "fix"),
    [(errno.EBUSY, "close the"), (errno.EACCES, "video group"), (errno.ENOSPC, "USB bus")],
)
def test_a_card_that_refuses_gets_its_fix_and_the_list(card, code, fix):
    def refuse(*_, **__):
        raise av.error.OSError(code, "Refused")

    card(refuse)
    with pytest.raises(InputError, match=f"USB Video: Refused.*{fix}.*7: USB Video"):
        open_source(7)


@pytest.mark.parametrize("called", ["93", "/dev/video93", "Another card"])
def test_an_absent_card_gets_the_list(card, called):
    with pytest.raises(InputError, match=f"{called}.*7: USB Video"):
        open_source(called)


def test_the_list_shows_the_best_mode_first(card):
    assert describe_devices().splitlines()[:2] == ["7: USB Video", "    1920x1080 30 fps mjpeg"]


@pytest.fixture
def dev(monkeypatch, tmp_path):
    """A /dev of plain files. Call it with a node's name, its card's, its kind and its links."""
    found = []

    def query_capabilities(descriptor, _, data):
        kind = int(os.read(descriptor, 16))
        return data[:84] + struct.pack("II", VIDEO | kind, kind) + data[92:]

    def plug(node, name, kind=VIDEO, links=()):
        (tmp_path / node).write_text(str(kind))
        found.append(av.device.DeviceInfo(str(tmp_path / node), name, False, []))
        for link in links:
            (tmp_path / "v4l" / link).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "v4l" / link).symlink_to(tmp_path / node)

    monkeypatch.setattr(devices, "BACK_END", "v4l2")
    monkeypatch.setattr(devices, "_DEV", tmp_path)
    monkeypatch.setattr(devices, "v4l2_modes", lambda _: [])
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: list(found))
    monkeypatch.setattr("fcntl.ioctl", query_capabilities)
    return plug


def test_a_cards_nodes_that_give_no_pictures_are_passed_over(dev, tmp_path):
    dev("vbi0", "Grabber", TELETEXT)
    dev("video0", "Grabber")
    dev("video1", "Dongle")
    dev("video2", "Dongle", METADATA)
    assert describe_devices().splitlines() == ["0: Grabber", "1: Dongle"]
    assert find_device("0").address == str(tmp_path / "video0")


def test_a_usb_card_is_found_without_the_suffix_that_linux_gives_its_name(dev):
    dev("video0", "USB Video: USB Video")
    assert find_device("USB Video").index == find_device("USB Video: USB Video").index == 0
    assert find_device("USB") is None


def test_a_card_is_known_by_its_serial_number_or_beside_its_twin_by_its_port(dev, tmp_path):
    dev("video2", "Dongle", links=["by-id/dongle", "by-path/right"])
    assert find_device("2").address == str(tmp_path / "v4l/by-id/dongle")
    dev("video0", "Dongle", links=["by-path/left"])
    assert find_device("2").address == str(tmp_path / "v4l/by-path/right")
    assert linux_device(tmp_path / "video2").address == str(tmp_path / "v4l/by-path/right")


def test_a_link_that_the_user_names_is_kept(dev, tmp_path):
    dev("video0", "Dongle", links=["by-id/dongle", "by-path/left"])
    link = tmp_path / "v4l/by-path/left"
    assert linux_device(link).address == str(link)


def test_a_forbidden_card_is_listed_and_says_what_to_do(dev, tmp_path, monkeypatch):
    def forbid(_):
        raise PermissionError(errno.EACCES, "Permission denied")

    (tmp_path / "video0").touch()
    assert describe_devices() == "No capture device was found."
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may open anything
    monkeypatch.setattr(devices, "v4l2_modes", forbid)
    name = str(tmp_path / "video0")
    assert f"0: {name}\n    Permission denied. Join the video group" in describe_devices()
    with pytest.raises(InputError, match=f"Join the video group.*devices are 0: {name}"):
        open_source(0)
