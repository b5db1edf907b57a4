"""Open whatever `--source` names."""

import os
import stat
from pathlib import Path

from rtseg.errors import InputError
from rtseg.video.files import Playlist, VideoFile
from rtseg.video.folders import is_picture, media_in
from rtseg.video.iterables import Arrays, ArraySource
from rtseg.video.pictures import Pictures
from rtseg.video.source import Source, SourceOptions

__all__ = ["Source", "SourceLike", "SourceOptions", "open_source"]

SourceLike = str | int | os.PathLike[str] | Arrays


def open_source(what: SourceLike, options: SourceOptions | None = None) -> Source:
    """A video, a picture, a folder of either, a device, a URL, `-`, or an iterable of arrays."""
    options = options or SourceOptions()
    if not isinstance(what, str | int | os.PathLike):
        return ArraySource(what, options)
    return _open_path(Path(str(what)), options)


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
    if status.st_size == 0:
        raise InputError(f"{path} is empty: give a video or a picture.")
    return Pictures(str(path), [path], options) if is_picture(path) else VideoFile(path, options)
