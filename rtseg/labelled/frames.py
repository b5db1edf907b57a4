"""Read labelled frames, and name those whose masks cannot be right."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from rtseg.arrays import Mask, Picture
from rtseg.errors import InputError
from rtseg.labelled.folders import Pair, refuse
from rtseg.labelled.masks import MaskReader


@dataclass(frozen=True)
class LabelledFrame:
    pair: Pair
    picture: Picture
    mask: Mask


def read_frames(pairs: Sequence[Pair], tool_values: str | None = None) -> Iterator[LabelledFrame]:
    """Yields the sound frames, and at the end raises if there were others."""
    read_mask = MaskReader(tool_values)
    mis_sized: list[Path] = []
    shares: dict[str, dict[Path, float]] = defaultdict(dict)
    for pair in pairs:
        picture, mask = _read_picture(pair.picture), read_mask(pair.mask)
        if mask.shape != picture.shape[:2]:
            mis_sized.append(pair.mask)
            continue
        shares[pair.video][pair.mask] = float(mask.mean())
        yield LabelledFrame(pair, picture, mask)

    if mis_sized:
        raise refuse("The mask is not the size of its picture", mis_sized, "Export it again.")
    if not any(any(video.values()) for video in shares.values()):
        fix = "Check --tool-values, and that tools are not black."
        raise refuse("No mask marks a tool", [pair.mask for pair in pairs], fix)
    for video in shares.values():
        mostly_tool = [path for path, share in video.items() if share > 0.6]
        if len(mostly_tool) > len(video) / 2 and tool_values is None:
            fix = "Swap black and white, or name the tool's value with --tool-values."
            raise refuse("Seemingly inverted, being mostly tool", mostly_tool, fix)


def _read_picture(path: Path) -> Picture:
    data = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(data, cv2.IMREAD_COLOR_RGB) if data.size else None
    if picture is None:
        raise InputError(f"Cannot read the picture {path}: replace or remove it.")
    return picture
