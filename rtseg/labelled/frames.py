"""Read labelled frames, and name those whose masks cannot be right."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import cv2
import numpy as np

from rtseg.arrays import Mask, Picture
from rtseg.labelled.folders import Pair, refuse
from rtseg.labelled.masks import MaskReader
from rtseg.video.pictures import read_picture

# The tool's share of the lit picture, above which a mask seems inverted.
DOUBTFUL_SHARE = 0.75  # in one frame, which is named in a warning
REFUSED_SHARE = 0.6  # in most frames of a video, or of all
SHORTEST_VIDEO = 5  # fewer frames may all be close-ups
BRIGHTEST_BLACK = 16

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledFrame:
    pair: Pair
    picture: Picture
    mask: Mask


def read_frames(
    pairs: Sequence[Pair], tool_values: str | None = None, needs_tool: bool = False
) -> Iterator[LabelledFrame]:
    """Yields the sound frames, and at the end raises if there were others."""
    read_mask = MaskReader(tool_values)
    mis_sized: list[Path] = []
    shares: dict[str, dict[Path, float]] = defaultdict(dict)
    for pair in pairs:
        picture, masks = read_picture(pair.picture), {path: read_mask(path) for path in pair.masks}
        if wrong := [path for path, mask in masks.items() if mask.shape != picture.shape[:2]]:
            mis_sized += wrong
            continue
        mask = reduce(np.logical_or, masks.values(), np.zeros(picture.shape[:2], bool))
        largest = max(masks, key=lambda path: np.count_nonzero(masks[path]), default=pair.picture)
        shares[pair.video][largest] = _share_of_lit(picture, mask)
        yield LabelledFrame(pair, picture, mask)

    if mis_sized:
        raise refuse("The mask is not the size of its picture", mis_sized, "Export it again.")
    if not any(any(video.values()) for video in shares.values()):
        fix = "Check --tool-values, and that tools are not black."
        problem = refuse("No mask marks a tool", [m for pair in pairs for m in pair.masks], fix)
        if needs_tool or tool_values is not None:
            raise problem
        log.warning(problem)
        return
    if unseen := read_mask.unseen_values():
        log.warning("No mask holds these --tool-values, which may be mistyped: %s.", unseen)
    warned: set[Path] = set()
    for video in shares.values():
        if tool_values is None and len(video) >= SHORTEST_VIDEO:
            _refuse_inverted(video)
        if tool_values is not None and not any(video.values()):
            fix = (
                "If its tools are white, as the viewer saves them, add 255 to --tool-values; "
                "but if other masks have white borders, repaint its tools in one that you named."
            )
            log.warning(refuse("No tool in a whole video", list(video), fix))
            warned.update(video)
    if strangers := [path for path in read_mask.census.strangers() if path not in warned]:
        fix = "Taking them for tool-free: if they are not, add to --tool-values."
        log.warning(refuse("These hold values that no mask with a tool has", strangers, fix))
    everything = {path: share for video in shares.values() for path, share in video.items()}
    if tool_values is None:
        _refuse_inverted(everything)
    limit = REFUSED_SHARE if _mostly_tool(everything) else DOUBTFUL_SHARE
    if doubtful := [path for path, share in everything.items() if share > limit]:
        log.warning(refuse("Seemingly inverted", doubtful, "Using them as they are."))


def _mostly_tool(shares: dict[Path, float]) -> list[Path]:
    """The masks that are, if most are."""
    paths = [path for path, share in shares.items() if share > REFUSED_SHARE]
    return paths if len(paths) > len(shares) / 2 else []


def _refuse_inverted(shares: dict[Path, float]) -> None:
    if mostly_tool := _mostly_tool(shares):
        fix = "Swap black and white, or name the tool's value with --tool-values."
        raise refuse("Seemingly inverted, being mostly tool", mostly_tool, fix)


def _share_of_lit(picture: Picture, mask: Mask) -> float:
    """The tool's share of the picture without its black border, which may be most of it."""
    lit = (cv2.inRange(picture, np.zeros(3), np.full(3, BRIGHTEST_BLACK, float)) == 0) | mask
    return int(np.count_nonzero(mask)) / max(int(np.count_nonzero(lit)), 1)
