"""Labelled frames cut to their field of view, held in memory, and split by video."""

import fnmatch
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rtseg.arrays import Floats, Picture
from rtseg.errors import InputError
from rtseg.labelled.folders import Pair
from rtseg.labelled.frames import LabelledFrame
from rtseg.training.borders import without_borders
from rtseg.training.recipe import Recipe
from rtseg.video.frame import Frame
from rtseg.views.field import Field
from rtseg.views.field_finder import find_field
from rtseg.views.warps import visible_in_view

OVERSIZE = 1.25  # kept a little larger than the network's input, for zooming in
SET_ASIDE = re.compile(r"(^|/)(val|valid|validation|test|testing)(/|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Example:
    pair: Pair
    field: Field
    layers: Picture  # uint8 (side, side, 4): the rectangular view, borders filled; its soft mask
    captured: Picture  # uint8 (size, size, 4): the same as the network is given it, borders and all

    @classmethod
    def of(cls, labelled: LabelledFrame, size: int) -> Example:
        frame, side = Frame.from_rgb(labelled.picture), round(size * OVERSIZE)
        field = find_field(frame)
        left, top, right, bottom = field.box
        mask = labelled.mask[top:bottom, left:right] * np.uint8(255)

        def layers_at(pixels: int) -> Picture:
            soft_mask = cv2.resize(mask, (pixels, pixels), interpolation=cv2.INTER_AREA)
            return np.dstack([frame.scaled(field.box, pixels, pixels), soft_mask])

        filled = without_borders(layers_at(side), visible_in_view(field, side))
        return cls(labelled.pair, field, filled, layers_at(size))


def split(
    examples: Sequence[Example], recipe: Recipe, fewest: int = 0
) -> tuple[list[Example], list[Example]]:
    """Training and held-out examples. Neighbouring frames are near copies, so whole videos are
    held out, or the end of each where there are too few. If the user chose none, and fewer than
    `fewest` frames are drawn, those are learnt from too."""
    counts = Counter(example.pair.video for example in examples)
    chosen = _named(counts, recipe.held_videos) or _set_aside(counts, recipe)
    with_tools = {example.pair.video for example in examples if example.layers[..., 3].any()}
    held_videos = chosen or _drawn(counts, with_tools, recipe)
    training: list[Example] = []
    held_out: list[Example] = []
    left = counts.copy()
    for example in examples:
        video = example.pair.video
        left[video] -= 1
        near_end = left[video] < int(recipe.hold_out * counts[video])
        is_held = video in held_videos if held_videos else near_end
        (held_out if is_held else training).append(example)
    if not training:
        raise InputError("Every frame is held out: leave some to train on.")
    return (training, held_out) if chosen or len(held_out) >= fewest else (list(examples), [])


def _named(counts: Counter[str], patterns: Sequence[str]) -> set[str]:
    videos: set[str] = set()
    for pattern in patterns:
        matching = [pattern] if pattern in counts else fnmatch.filter(counts, pattern)
        if not matching:
            raise InputError(f"No video is named {pattern!r}: one is named {min(counts)!r}.")
        videos.update(matching)
    return videos


def _set_aside(counts: Counter[str], recipe: Recipe) -> set[str]:
    """A data set's own validation and test folders."""
    videos = set(filter(SET_ASIDE.search, counts))
    return videos if recipe.hold_out and len(videos) < len(counts) else set()


def _drawn(counts: Counter[str], with_tools: set[str], recipe: Recipe) -> set[str]:
    """A tool-free video has no Dice, and was most likely added to be learnt from."""
    wanted = recipe.hold_out * counts.total()
    videos, frames = set(), 0
    for video in np.random.default_rng(recipe.seed).permutation(sorted(with_tools)).tolist():
        fits = frames + counts[video] <= min(2.5 * wanted, counts.total() / 2)
        if frames < wanted and fits:
            videos.add(video)
            frames += counts[video]
    return videos if frames >= wanted / 2 else set()


def draw_chances(examples: Sequence[Example]) -> Floats:
    """Long videos repeat themselves, so each of their frames is drawn less often."""
    counts = Counter(example.pair.video for example in examples)
    weights = np.array([counts[example.pair.video] ** -0.3 for example in examples])
    return np.asarray(weights / weights.sum())
