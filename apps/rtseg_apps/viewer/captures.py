"""What the viewer saves at the press of a key. Nothing here replaces a file."""

import re
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np
from PIL import Image

from rtseg.arrays import Picture
from rtseg.errors import InputError
from rtseg.outputs.border import black_out_border
from rtseg.outputs.sink import write_error
from rtseg.overlay import OverlayStyle, draw_overlay
from rtseg.result import Result
from rtseg.video.pictures import read_picture
from rtseg.video.source import Source


class Captures:
    def __init__(self, folder: Path, source: Source, blank_border: bool) -> None:
        self._folder = folder
        self._blank_border = blank_border
        name = Path(source.name).absolute().stem if source.files else source.name
        self._stem = re.sub(r"[^\w-]+", "_", name).strip("_")[:60] or "video"

    def recording_path(self) -> Path:
        stamp = time.strftime("%Y-%m-%d_%H-%M-%S")
        return _unused(lambda mark: [self._folder / f"{self._stem}_{stamp}{mark}.mp4"])[0]

    def save_snapshot(self, result: Result, style: OverlayStyle) -> str:
        picture = self._picture(result)
        draw_overlay(picture, result, style)
        name = f"{self._stem}_{result.frame:07}"
        (path,) = _unused(lambda mark: [self._folder / f"{name}{mark}.png"])
        _save(picture, path)
        return f"Saved {path}"

    def save_for_training(self, result: Result) -> str:
        """The clean frame and its mask. Training takes each source's folder as a video."""
        if result.state == "no_signal":
            return "There is no signal, so there is no frame to save."
        video = self._folder / "training" / f"from_{self._stem}"
        picture = self._picture(result)
        for saved in (video / "images").glob(f"{result.frame:07}*.png"):
            # A second, uncorrected mask would teach the mistake that the first was to mend.
            mask = video / "masks" / saved.name
            if mask.exists() and _holds(saved, picture):
                return f"This frame is already saved. Its mask is {mask}"
        image, mask = _unused(
            lambda mark: [
                video / kind / f"{result.frame:07}{mark}.png" for kind in ("images", "masks")
            ]
        )
        _save(result.mask * np.uint8(255), mask)  # first, since training refuses a lone picture
        _save(picture, image)
        return f"Saved the clean frame, and its mask to correct: {mask}"

    def _picture(self, result: Result) -> Picture:
        picture = result.source.rgb()
        if self._blank_border:
            black_out_border(picture, result)
        return picture


def _unused(paths_with: Callable[[str], list[Path]]) -> list[Path]:
    candidates = (paths_with(f"-{number}" if number > 1 else "") for number in count(1))
    return next(paths for paths in candidates if not any(path.exists() for path in paths))


def _holds(path: Path, picture: Picture) -> bool:
    try:
        return np.array_equal(read_picture(path), picture)
    except InputError:  # such as what a full disk left
        return False


def _save(picture: Picture, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(path, compress_level=3)
    except OSError as error:
        raise write_error(path, error) from error
