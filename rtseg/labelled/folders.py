"""Find the labelled frames in a folder, however it is laid out."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rtseg.errors import InputError
from rtseg.video.folders import is_picture, natural_order

PICTURE_FOLDER = re.compile(r"(left_|jpeg)?(images?|imgs?|frames?|pictures?)|rgb|raw|originals?")
MASK_FOLDER = re.compile(
    r"(binary_|instruments?_)?(masks?|labels?|annotations?|segmentations?(class)?|segs?)"
    r"|gt|ground[ _-]?truths?"
)
MASK_ENDING = re.compile(r"[ _.-](mask|label|gt|seg|segmentation|annotation)$")


@dataclass(frozen=True)
class Pair:
    video: str
    picture: Path
    mask: Path


def find_pairs(roots: Sequence[Path]) -> list[Pair]:
    """Every picture with its mask, in natural order. A folder of pictures is one video."""
    return [pair for root in roots for pair in _pairs_under(root, prefixed=len(roots) > 1)]


def refuse(problem: str, paths: Sequence[Path], fix: str) -> InputError:
    """An error that names the first few files with a problem."""
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return InputError(f"{problem}: {', '.join(map(str, paths[:3]))}{more}. {fix}")


def _pairs_under(root: Path, prefixed: bool) -> list[Pair]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder: give a folder of pictures and masks.")
    pictures: dict[tuple[str, str], list[Path]] = defaultdict(list)
    masks: dict[tuple[str, str], list[Path]] = defaultdict(list)
    for path in _picture_files(root):
        is_mask, video, name = _classify(path.relative_to(root))
        (masks if is_mask else pictures)[video, name].append(path)
    if not pictures:
        raise InputError(
            f"{root} holds no pictures: put them in images/ and their masks in masks/."
        )
    if unmasked := [paths[0] for key, paths in pictures.items() if key not in masks]:
        fix = "Add masks/NAME.png or NAME_mask.png, all black where there is no tool."
        raise refuse("No mask for", unmasked, fix)
    pairs = []
    for key in sorted(
        pictures,
        key=lambda key: [natural_order(Path(part)) for part in (*key[0].split("/"), key[1])],
    ):
        for paths in (pictures[key], masks[key]):
            if len(paths) > 1:
                raise refuse("Several files stand for one frame", paths, "Keep one of them.")
        video = Path(root.resolve().name if prefixed or not key[0] else "", key[0]).as_posix()
        pairs.append(Pair(video, pictures[key][0], masks[key][0]))
    return pairs


def _picture_files(folder: Path) -> list[Path]:
    """Follows links, which is how data sets are often put together; skips hidden files."""
    files = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir():
            files += _picture_files(path)
        elif is_picture(path):
            files.append(path)
    return files


def _classify(relative: Path) -> tuple[bool, str, str]:
    """Whether a file is a mask, and the video and frame that it belongs to."""
    name, has_ending = MASK_ENDING.subn("", relative.stem.lower())
    folders = relative.parent.parts
    mask_folders = [folder for folder in folders if MASK_FOLDER.fullmatch(folder.lower())]
    video = [
        folder
        for folder in folders
        if folder not in mask_folders and not PICTURE_FOLDER.fullmatch(folder.lower())
    ]
    return bool(has_ending or mask_folders), "/".join(video), name
