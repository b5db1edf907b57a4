"""Capture devices, through FFmpeg's back end for each system."""

import errno
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer

from rtseg.errors import InputError
from rtseg.video.folders import natural_order
from rtseg.video.mode_logs import parse_modes
from rtseg.video.modes import COMPRESSED, Mode, choose_mode, ranked
from rtseg.video.source import SourceOptions
from rtseg.video.v4l2 import gives_pictures, v4l2_modes

BACK_END = {"win32": "dshow", "darwin": "avfoundation"}.get(sys.platform, "v4l2")

_DEV = Path("/dev")
_BUSY = "It may be in use: close the program that has it"
_FORBIDDEN = {
    "v4l2": "Join the video group (sudo usermod -aG video $USER) and log in again",
    "dshow": "Allow desktop apps to use the camera, in the privacy settings",
    "avfoundation": "Allow your terminal to use the camera, in the privacy settings",
}


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    address: str  # what FFmpeg knows it by

    def __str__(self) -> str:
        return f"{self.index}: {self.name}"

    def modes(self) -> list[Mode]:
        """Empty for a card that takes its mode from its input."""
        if BACK_END == "v4l2":
            return v4l2_modes(self.address)
        # AVFoundation lists its modes only on being asked for one that it lacks.
        asked = {"list_options": "true"} if BACK_END == "dshow" else {"video_size": "2x2"}
        return parse_modes(self._log_of_opening(asked))

    def settings(self, options: SourceOptions) -> dict[str, str]:
        """FFmpeg's options for the best mode that fits `options`."""
        size, rate, format_name = options.size, options.rate, options.format
        if modes := self.modes():
            mode = choose_mode(self.name, modes, options)
            size, rate, format_name = mode[:2], mode.rate, mode.format or format_name
        settings = {
            "video_size": size and f"{size[0]}x{size[1]}",
            "framerate": rate and f"{rate:.6f}",
        }
        if BACK_END == "v4l2":
            settings["input_format"] = format_name
        elif format_name not in COMPRESSED:  # PyAV cannot name a codec; size and rate imply it
            settings["pixel_format"] = format_name
        if BACK_END == "dshow":
            settings["rtbufsize"] = "32M"  # the default is smaller than one raw 1080p frame
        return {key: str(value) for key, value in settings.items() if value}

    def open(self, settings: dict[str, str]) -> InputContainer:
        target = {"dshow": "video={}", "avfoundation": "{}:none"}.get(BACK_END, "{}")
        return av.open(
            target.format(self.address), "r", format=BACK_END, container_options=settings
        )

    def refusal(self, error: OSError | av.FFmpegError) -> InputError:
        return InputError(f"Cannot open {self.name}: {_cause_and_fix(error)} {devices_present()}")

    def _log_of_opening(self, settings: dict[str, str]) -> str:
        level = av.logging.get_level()
        av.logging.set_level(av.logging.INFO)
        av.logging.set_skip_repeated(False)  # "vcodec=mjpeg" opens many lines in a row
        try:
            with av.logging.Capture() as lines, suppress(av.FFmpegError):
                self.open(settings).close()
        finally:
            av.logging.set_level(level)
        return "".join(text for *_, text in lines)


def _cause_and_fix(error: OSError | av.FFmpegError) -> str:
    fix = "Check that it is a capture device, and that it has this mode"
    if error.errno == errno.EBUSY:
        fix = _BUSY
    elif error.errno in (errno.EACCES, errno.EPERM):
        fix = _FORBIDDEN[BACK_END]
    elif error.errno == errno.ENOSPC:
        fix = "Its USB bus is full: use another port, --format mjpeg or a smaller --size"
    elif BACK_END != "v4l2":  # these report every failure as the same error
        fix = f"{_BUSY}. {_FORBIDDEN[BACK_END]}"
    return f"{error.strerror}. {fix}."


def list_devices() -> list[Device]:
    cameras = _cameras()
    if BACK_END == "v4l2":
        # FFmpeg leaves out the ones that it may not open. Choosing one says what to do.
        forbidden = [at for at in _DEV.glob("video[0-9]*") if not os.access(at, os.R_OK | os.W_OK)]
        nodes = sorted({*map(Path, cameras), *forbidden}, key=natural_order)
        return [_among(cameras, node, cameras.get(str(node), "")) for node in nodes]
    return [Device(index, cameras[at], at) for index, at in enumerate(cameras)]


def _cameras() -> dict[str, str]:
    """The name at each address."""
    try:
        found = av.enumerate_input_devices(BACK_END)
    except av.FFmpegError:
        return {}
    if BACK_END != "v4l2":
        return {info.name: info.description for info in found if "video" in info.media_types}
    return {info.name: info.description for info in found if gives_pictures(info.name)}


def linux_device(path: Path) -> Device:
    return _among(_cameras(), path, str(path))


def _among(cameras: dict[str, str], path: Path, name: str) -> Device:
    """Known by its serial number where it has one: plugged in again, it may get another index."""
    node = path.resolve()
    # Cheap cards of one make share a serial number, whose link passes from one to the other.
    has_twin = list(cameras.values()).count(cameras.get(str(node), "")) > 1
    links = sorted(_DEV.glob("v4l/by-path/*" if has_twin else "v4l/by-id/*"))
    stable = (link for link in links if link.resolve() == node)
    index = int(re.sub(r"\D", "", node.name) or 0)
    return Device(index, name or str(path), str(path if path.is_symlink() else next(stable, path)))


def find_device(wanted: str) -> Device | None:
    """By its index or its whole name. Part of a name could be a mistyped file."""
    for device in list_devices():
        name = device.name.casefold()  # Linux calls a USB card "Product: Interface"
        if wanted.casefold() in (str(device.index), name, name.partition(": ")[0]):
            return device
    node = _DEV / f"video{wanted}"  # a node that is not listed says why on opening
    return linux_device(node) if wanted.isdecimal() and node.exists() else None


def devices_present() -> str:
    devices = "; ".join(map(str, list_devices()))
    return f"The capture devices are {devices}." if devices else "No capture device was found."


def describe_devices() -> str:
    """Each device, with its modes from the best down."""
    lines = []
    for device in list_devices():
        lines.append(str(device))
        try:
            lines += [f"    {mode}" for mode in ranked(device.modes())]
        except OSError as error:
            lines.append(f"    {_cause_and_fix(error)}")
    return "\n".join(lines) or devices_present()
