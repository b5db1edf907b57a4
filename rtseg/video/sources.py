"""Open whatever `--source` names."""

import os
import re
import stat
from pathlib import Path
from urllib.parse import urlsplit

from rtseg.errors import InputError
from rtseg.video.devices import Device, devices_present, find_device, linux_device, list_devices
from rtseg.video.files import Playlist, VideoFile
from rtseg.video.folders import is_picture, media_in
from rtseg.video.iterables import Arrays, ArraySource
from rtseg.video.network import NetworkStream
from rtseg.video.pictures import Pictures
from rtseg.video.source import Source, SourceOptions
from rtseg.video.streams import CaptureDevice, Pipe

__all__ = ["Source", "SourceLike", "SourceOptions", "open_source"]

SourceLike = str | int | os.PathLike[str] | Arrays

_URL = re.compile(r"^\s*[A-Za-z][\w+.-]+://")
_MISTYPED_URL = re.compile(r"\w\w:(/|.*@)|\?\w+=")
_DEVICE_WAIT_S = 10.0
_KEY_FRAME_WAIT_S = 30.0


def open_source(what: SourceLike, options: SourceOptions | None = None) -> Source:
    """A video, a picture, a folder of either, a device, a URL, `-`, or an iterable of arrays."""
    options = options or SourceOptions()
    if not isinstance(what, str | int | os.PathLike):
        return ArraySource(what, options)
    text = os.fspath(what) if isinstance(what, os.PathLike) else str(what)
    if text == "-":
        if os.isatty(0):
            raise InputError("Standard input is a terminal: pipe a video into it.")
        return Pipe(None, options).open()
    if text.startswith("file://"):
        from urllib.request import url2pathname  # slow to import

        return _open_path(Path(url2pathname(urlsplit(text).path)), options)
    if _URL.search(text):
        return NetworkStream(text.strip(), options).open(_KEY_FRAME_WAIT_S)
    if isinstance(what, int) or not os.path.lexists(text):
        return CaptureDevice(_device_called(text), options).open(_DEVICE_WAIT_S)
    return _open_path(Path(text), options)


def _device_called(text: str) -> Device:
    if device := find_device(text):
        return device
    if text.isdecimal() or text.startswith("/dev/"):
        raise InputError(f"There is no device {text}: plug it in. {devices_present()}")
    if _MISTYPED_URL.search(text):  # not repeated, since any part of it could be a password
        raise InputError("The source is no file, and no URL: write one as rtsp://host/path.")
    devices = f" {devices_present()}" if list_devices() else ""
    raise InputError(f"No file, folder or device is called '{text}': check the name.{devices}")


def _open_path(path: Path, options: SourceOptions) -> Source:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if stat.S_ISDIR(status.st_mode):
        files = media_in(path)
        if is_picture(files[0]):
            return Pictures(str(path), files, options)
        return Playlist(path, files, options)
    if stat.S_ISFIFO(status.st_mode):
        return Pipe(path, options).open()
    if stat.S_ISCHR(status.st_mode):
        return CaptureDevice(linux_device(path), options).open(_DEVICE_WAIT_S)
    if status.st_size == 0:
        raise InputError(f"{path} is empty: give a video or a picture.")
    return Pictures(str(path), [path], options) if is_picture(path) else VideoFile(path, options)
