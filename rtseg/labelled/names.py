"""What a file's path says: whether it is a picture or a mask, and of which video and frame."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path

PICTURE_FOLDER = re.compile(r"(left_|jpeg)?(images?|imgs?|frames?|pictures?)|rgb|raw|originals?")
MASK_FOLDER = re.compile(
    r"(binary_?|instruments?_)?(masks?|labels?|annotations?|segmentations?(class(png)?)?|segs?)"
    r"|gt|ground[ _-]?truths?"
)
SPLIT_PREFIX = re.compile(r"^(train|training|val|valid|validation|test)[ _-]", re.IGNORECASE)
# Of CholecSeg8k's masks, this one is complete; NAME_mask holds the strokes that it grew from.
WATERSHED = "watershed_mask"
MASK_ENDING = re.compile(rf"[ _.-]({WATERSHED}|mask|label|gt|seg|segmentation|annotation)$")
# ROBUST-MIS numbers the tools in this file, and leaves it out where there are none.
INSTANCES = re.compile(r"instrument_instances")
# Where each frame has a folder, it holds these two files alone.
PICTURE_FILE = re.compile(r"raw|image")
MASK_FILE = re.compile(rf"mask|{INSTANCES.pattern}")
# Folders that add nothing to what lies beside them: ROBUST-MIS's unlabelled frames that lead up to
# each labelled one; the masks by part and by kind that TernausNet's script makes of EndoVis; and
# CVAT's and LabelMe's masks by instance and overlays.
SURPLUS_BESIDE = {
    "10s_video": "raw",
    "parts_masks": "binary_masks",
    "instruments_masks": "binary_masks",
    "segmentationobject": "segmentationclass",
    "segmentationobjectpng": "segmentationclasspng",
    "segmentationclassvisualization": "segmentationclass",
    "segmentationobjectvisualization": "segmentationclass",
}

FrameKey = tuple[tuple[str, ...], str]  # the folders that name its video, and its own name
Files = dict[FrameKey, list[Path]]


@dataclass
class Listing:
    pictures: Files = field(default_factory=dict)
    masks: Files = field(default_factory=dict)  # no files for a frame that is known to be tool-free


def is_named(path: Path, kind: re.Pattern[str]) -> bool:
    return bool(kind.fullmatch(path.stem.lower()))


def is_surplus(folder: Path, stems_beside: Container[str]) -> bool:
    return SURPLUS_BESIDE.get(folder.name.lower()) in stems_beside


def by_frame(root: Path, files: Sequence[Path]) -> Listing:
    """`files` are relative to `root`."""
    listing, data_sets = Listing(), _holding_both(files)
    # The folders above ROBUST-MIS's videos, since a whole video may be tool-free.
    numbered = {file.parent.parent.parent for file in files if is_named(file, INSTANCES)}
    folders = defaultdict(list)
    for file in files:
        folders[file.parent].append(root / file)
    for folder, paths in folders.items():
        pictures, masks = (
            [path for path in paths if is_named(path, kind)] for kind in (PICTURE_FILE, MASK_FILE)
        )
        is_frame = pictures and len(pictures + masks) == len(paths)
        is_labelled = masks or folder.parent.parent in numbered
        if is_frame and is_labelled and not is_named(folder, PICTURE_FOLDER):
            frame = _video(folder.parent, data_sets)[1], folder.name
            listing.pictures.setdefault(frame, []).extend(pictures)
            listing.masks.setdefault(frame, []).extend(masks)
            continue
        holds_masks, video = _video(folder, data_sets)
        for path in paths:
            stem = unicodedata.normalize("NFC", path.stem)  # macOS splits off accents
            name, has_ending = MASK_ENDING.subn("", stem.lower())
            kind = listing.masks if holds_masks or has_ending else listing.pictures
            kind.setdefault((video, name), []).append(path)
    return listing


def _video(folder: Path, data_sets: set[Path]) -> tuple[bool, tuple[str, ...]]:
    """Whether `folder` is one of masks, and those of its parts that name a video."""
    data_set = next((above for above in (folder, *folder.parents) if above in data_sets), Path())
    parts = [part for name in folder.relative_to(data_set).parts for part in _split_off(name)]
    of_masks = [part for part in parts if MASK_FOLDER.fullmatch(part.lower())]
    video = (p for p in parts if p not in of_masks and not PICTURE_FOLDER.fullmatch(p.lower()))
    return bool(of_masks), (*data_set.parts, *video)


def _holding_both(files: Sequence[Path]) -> set[Path]:
    """Folders that are named as if for masks, but hold both kinds: segmentation/{images,masks}."""
    folders = {folder for path in files for folder in path.parents}
    of_pictures, of_masks = (
        {folder for folder in folders if kind.fullmatch(folder.name.lower())}
        for kind in (PICTURE_FOLDER, MASK_FOLDER)
    )
    return of_masks & {f.parent for f in of_pictures} & {f.parent for f in of_masks}


def _split_off(folder: str) -> list[str]:
    """`train_masks` stands for `train/masks`."""
    parts = SPLIT_PREFIX.split(folder)[1:]
    kinds = PICTURE_FOLDER, MASK_FOLDER
    return parts if parts and any(kind.fullmatch(parts[1].lower()) for kind in kinds) else [folder]
