"""Everything that decides the weights that a training run arrives at, but for its data."""

from dataclasses import dataclass, replace
from typing import Literal

from rtseg.errors import InputError
from rtseg.segmentation.model import Architecture, Card
from rtseg.views.warps import PolarLayout


@dataclass(frozen=True)
class Recipe:
    steps: int
    learning_rate: float
    # Muon reaches a slightly lower loss, but AdamW takes up a new tool sooner.
    optimiser: Literal["adamw", "muon", "adam"] = "adamw"
    batch: int = 8  # pictures of each view
    more_polar: int = 0  # rectangular pictures that give way to polar ones, the weaker view
    size: int = 256
    architecture: Architecture = "mobile_unet"
    layout: PolarLayout = "overlapping"
    # Of the blend. In an even one, the weaker pathway overrules the stronger as often as not.
    rect_share: float = 0.6
    # Half of the pictures are unlike any body. On the rest, the network keeps to its old answers.
    foreign: bool = False
    keep: float = 0.0  # share of the starting weights that is averaged into the result
    hold_out: float = 0.15  # share of the frames kept back to fit the selectors
    held_videos: tuple[str, ...] = ()  # or name the videos, by shell patterns
    seed: int = 0

    @property
    def published(self) -> bool:
        """Whether the loss, schedule and augmentation are the paper's."""
        return self.architecture == "paper_pair"


PRESETS = {
    "finetune": Recipe(steps=1300, learning_rate=3e-4, keep=0.5),
    "long": Recipe(steps=24_000, learning_rate=7e-4, optimiser="muon", more_polar=2),
    "broaden": Recipe(6000, 4e-4, "muon", more_polar=2, foreign=True),
    "fresh": Recipe(steps=10_000, learning_rate=1e-3),
    "slim": Recipe(steps=7000, learning_rate=5e-4, architecture="slim_unet"),
    "paper": Recipe(
        5000, 1e-4, "adam", batch=2, architecture="paper_pair", layout="radii", rect_share=0.5
    ),
}


def recipe_for(preset: str, start: Card | None) -> Recipe:
    """A preset, fitted to the model that it starts from."""
    if start is None:
        return PRESETS[preset]
    if preset == "broaden" and start.architecture == "paper_pair":
        raise InputError("--preset broaden does not train a --model that --preset paper made.")
    if preset == "slim":
        if start.architecture != PRESETS["fresh"].architecture:
            raise InputError("--preset slim needs a --model that --preset fresh began.")
        recipe = PRESETS[preset]
    else:
        recipe = PRESETS["paper" if start.architecture == "paper_pair" else preset]
        recipe = replace(recipe, architecture=start.architecture)
    return replace(recipe, size=start.size, layout=start.polar_layout, rect_share=start.rect_share)
