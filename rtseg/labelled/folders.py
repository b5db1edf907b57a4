"""Find the labelled frames in a folder, however it is laid out."""

import logging
import re
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rtseg.errors import InputError
from rtseg.labelled.names import (
    MASK_FILE,
    PICTURE_FILE,
    PICTURE_FOLDER,
    WATERSHED,
    FrameKey,
    Listing,
    by_frame,
    is_named,
    is_surplus,
)
from rtseg.video.folders import is_picture, natural_order

# As in the EndoVis sets: a folder of masks for each tool, and a right eye that nobody labelled.
TOOL_FOLDER = re.compile(
    r"(?!no[nt]?[ _-]?(tool|instrument))"
    r".*(tool|instrument|forceps|driver|scissors|retractor|sealer|grasper|hook)|other_labels$",
    re.IGNORECASE,
)
# CholecSeg8k cuts video01 into video01/video01_00080 and the like, which are near copies.
CLIP = re.compile(r"(video\d+)(/\1)?_\d+$", re.IGNORECASE)
HIDDEN = (".", "__MACOSX", "@eaDir")  # the last holds a Synology server's thumbnails
STROKES = "_endo_mask"
RIGHT_EYE = re.compile(r"right_(frames|images)", re.IGNORECASE)

Layers = dict[FrameKey, list[list[Path]]]  # for each frame, the files that stand for each mask

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pair:
    video: str
    picture: Path
    masks: tuple[Path, ...]  # one, or one for each tool

    @property
    def name(self) -> str:
        """Tells the frame from the others of its video."""
        is_generic = is_named(self.picture, PICTURE_FILE)
        return "/".join(self.picture.parts[-2:]) if is_generic else self.picture.name


def find_pairs(roots: Sequence[Path]) -> list[Pair]:
    """Every picture with its mask, in natural order. A folder of pictures is one video."""
    names = [root.resolve().name for root in roots]
    if len(set(names)) < len(names):
        names = [root.as_posix() for root in roots]
    pairs = [
        pair
        for root, name in zip(roots, names, strict=True)
        for pair in _pairs_under(root, name, prefixed=len(roots) > 1)
    ]
    _check_alike(pairs)
    return _each_once(pairs)


def refuse(problem: str, paths: Sequence[Path], fix: str) -> InputError:
    """An error that names the first few files with a problem."""
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return InputError(f"{problem}: {', '.join(map(str, paths[:3]))}{more}. {fix}")


def _each_once(pairs: Sequence[Pair]) -> list[Pair]:
    """A frame that is named twice could be both trained on and held out. It keeps the longer
    name for its video, which may tell that it lies in a validation folder."""
    names = defaultdict(list)
    for pair in pairs:
        names[tuple(map(Path.resolve, (pair.picture, *pair.masks)))].append(pair)
    return [max(same, key=lambda pair: pair.video.count("/")) for same in names.values()]


def _pairs_under(root: Path, root_name: str, prefixed: bool) -> list[Pair]:
    if not root.is_dir():
        raise InputError(f"{root} is not a folder: give a folder of pictures and masks.")
    listing = by_frame(root, [path.relative_to(root) for path in _picture_files(root)])
    pictures = listing.pictures
    if not pictures:
        raise InputError(
            f"{root} holds no pictures: put them in images/ and their masks in masks/."
        )
    layers, spare = _layers(listing)
    labelled = {folders for folders, _ in layers}
    frames = [frame for frame in pictures if not _is_spare_eye(frame[0], labelled)]
    if unmasked := [pictures[frame][0] for frame in frames if frame not in layers]:
        fix = _how_to_mask(unmasked, bool(listing.masks))
        if spare:
            fix += f" Some masks have no picture of their name, such as {spare[0]}."
        raise refuse("No mask for", unmasked, fix)
    pairs, has_clips = [], any(map(_has_watershed, listing.masks.values()))
    for frame in sorted(frames, key=_natural):
        for paths in (pictures[frame], *layers[frame]):
            if len(paths) > 1:
                raise refuse("Several files stand for one frame", paths, "Keep one of them.")
        masks = tuple(paths[0] for paths in layers[frame])
        video = Path(root_name if prefixed or not frame[0] else "", *frame[0]).as_posix()
        pairs.append(
            Pair(CLIP.sub(r"\1", video) if has_clips else video, pictures[frame][0], masks)
        )
    if spare:
        log.warning(refuse("These pair with nothing", spare, "Leaving them out."))
    return pairs


def _how_to_mask(unmasked: Sequence[Path], has_masks: bool) -> str:
    if any(is_named(path, MASK_FILE) for path in unmasked):
        return "A frame's own folder must hold image.png and mask.png, and no other picture."
    if is_named(unmasked[0], PICTURE_FILE) and not is_named(unmasked[0].parent, PICTURE_FOLDER):
        return "Add mask.png beside each, all black where there is no tool."
    if has_masks:
        return "Add masks/NAME.png or NAME_mask.png, all black where there is no tool."
    return "Give the one folder that holds both images/ and masks/, or NAME_mask.png files."


def _natural(frame: FrameKey) -> list[Any]:
    folders, name = frame
    return [natural_order(Path(part)) for part in (*(folders or [""]), name)]


def _layers(listing: Listing) -> tuple[Layers, list[Path]]:
    """Each picture's own mask, or failing that, those in the folder of each tool; and the rest."""
    layers: Layers = defaultdict(list)
    spare: list[Path] = []
    doubtful = []
    for (folders, name), paths in listing.masks.items():
        above = folders[:-1], name
        if (folders, name) in listing.pictures:
            complete = [path for path in paths if _has_watershed([path])] or paths
            layers[folders, name] = [complete] if complete else []
        elif above in listing.pictures and above not in listing.masks:
            layers[above].append(paths)
            if not TOOL_FOLDER.match(folders[-1]):
                doubtful.append(paths[0].parent)
        elif not name.endswith("_color"):  # CholecSeg8k's copy of each mask, for display
            spare += paths
    if doubtful:
        fix = "Move those that do not elsewhere, and begin the others' names with 'tool'."
        raise refuse("Cannot tell if these folders mark tools", sorted(set(doubtful)), fix)
    return layers, spare


def _has_watershed(masks: Sequence[Path]) -> bool:
    return any(WATERSHED in path.stem.lower() for path in masks)


def _check_alike(pairs: Sequence[Pair]) -> None:
    """Name the frames that lack a kind of mask that others have."""
    masks = [mask for pair in pairs for mask in pair.masks]
    strokes = [mask for mask in masks if mask.stem.lower().endswith(STROKES)]
    if strokes and _has_watershed(masks):
        raise refuse("No watershed mask beside", strokes, "Restore it: these hold only strokes.")
    if unmarked := [pair.picture for pair in pairs if not pair.masks]:
        fix = "Taking them to hold no tool, as in ROBUST-MIS."
        log.warning(refuse(f"No mask file for {len(unmarked)} of the frames", unmarked, fix))
    most: dict[str, int] = defaultdict(int)
    for pair in pairs:
        most[pair.video] = max(most[pair.video], len(pair.masks))
    if fewer := [pair.picture for pair in pairs if 0 < len(pair.masks) < most[pair.video]]:
        fix = "Taking a missing mask to mean that its tools are out of view."
        log.warning(refuse("Fewer masks than other frames of the video", fewer, fix))


def _is_spare_eye(folders: tuple[str, ...], labelled: Container[tuple[str, ...]]) -> bool:
    is_right_eye = bool(folders and RIGHT_EYE.fullmatch(folders[-1]))
    return is_right_eye and folders not in labelled and folders[:-1] in labelled


def _picture_files(folder: Path, above: tuple[Path, ...] = ()) -> list[Path]:
    """Follows links, which is how data sets are often put together; skips hidden files."""
    if (real := folder.resolve()) in above:  # a link that leads round in a circle
        return []
    files = []
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith(HIDDEN))
    stems = {path.stem.lower() for path in paths}
    for path in paths:
        if path.is_dir():
            if not is_surplus(path, stems):
                files += _picture_files(path, (*above, real))
        elif is_picture(path):
            files.append(path)
    return files
