"""One 0/255 PNG a frame."""

import re
from pathlib import Path

import cv2
import numpy as np

from rtseg.result import Result
from rtseg.video.folders import is_picture, output_stems
from rtseg.video.source import Source

_NUMBERED = re.compile(r"mask_\d{7,}\.png")


class MaskWriter:
    """A video's masks are numbered by frame. A picture's mask keeps its name."""

    def __init__(self, folder: Path, source: Source) -> None:
        self._folder = folder
        self._names = _names_by_picture(source)
        folder.mkdir(exist_ok=True)
        if not self._names:  # or a shorter run would inherit the tail of a longer one
            for path in earlier_masks(folder, source):
                path.unlink()

    def write(self, result: Result) -> None:
        name = self._names.get(result.file or "", f"mask_{result.frame:07d}.png")
        _, png = cv2.imencode(".png", result.mask.view(np.uint8) * np.uint8(255))
        path = self._folder / name
        path.unlink(missing_ok=True)  # it may be a link to another's file
        try:
            path.write_bytes(png.tobytes())
        except OSError:
            path.unlink(missing_ok=True)
            raise

    def close(self) -> None:
        pass


def earlier_masks(folder: Path, source: Source) -> list[Path]:
    """The files in `folder` that have the names of this source's masks."""
    names = set(_names_by_picture(source).values())
    is_ours = names.__contains__ if names else _NUMBERED.fullmatch
    return [path for path in folder.iterdir() if is_ours(path.name)] if folder.is_dir() else []


def _names_by_picture(source: Source) -> dict[str, str]:
    stems = output_stems([path for path in source.files if is_picture(path)])
    return {name: f"{stem}.png" for name, stem in stems.items()}
