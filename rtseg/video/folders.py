"""Which files of a folder to read, and in what order."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rtseg.errors import InputError

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = frozenset(".bmp .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())  # noqa: SIM905
VIDEO_SUFFIXES = frozenset(
    ".264 .265 .asf .avi .dv .flv .h264 .h265 .hevc .m2t .m2ts .m2v .m4v .mjpeg .mkv .mov .mp4 "  # noqa: SIM905
    ".mpeg .mpg .mts .mxf .nut .ogv .ts .vob .webm .wmv .y4m".split()
)


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def media_in(folder: Path) -> list[Path]:
    """The folder's videos or its pictures, whichever take more space, in natural order.

    So snapshots beside an operation's videos are strays, and so is a preview beside its frames.
    """
    try:
        entries = sorted(folder.iterdir(), key=natural_order)
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the folder.") from None
    files = [path for path in entries if not path.name.startswith(".") and path.is_file()]
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    pictures = [path for path in files if is_picture(path)]
    media = videos or pictures
    if videos and pictures and _bytes(pictures) > _bytes(videos):
        media = pictures
    if not media:
        raise InputError(f"{folder} holds no videos or pictures: give the folder that they are in.")
    if strays := len(entries) - len(media):
        kind = "videos" if media is videos else "pictures"
        log.warning(
            "%s: reading its %s (%d), skipping the rest (%d).", folder, kind, len(media), strays
        )
    return media


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """A sorting key that puts `frame2` before `frame10`."""
    parts = re.split(r"(\d+)", path.name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def output_stems(files: Sequence[Path]) -> dict[str, str]:
    """What to call each file's outputs, by its name: the stem, unless others would share it."""
    uses = Counter(label.casefold() for path in files for label in {path.stem, path.name})
    return {
        path.name: path.stem if uses[path.stem.casefold()] == 1 else path.name for path in files
    }


def _bytes(files: Sequence[Path]) -> int:
    return sum(path.stat().st_size for path in files)
