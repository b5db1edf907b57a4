"""Everything that decides the weights that a training run arrives at, but for its data."""

from dataclasses import dataclass

from rtseg.segmentation.model import Architecture
from rtseg.views.warps import PolarLayout


@dataclass(frozen=True)
class Recipe:
    steps: int
    learning_rate: float
    batch: int = 8  # pictures of each view
    size: int = 256
    architecture: Architecture = "mobile_unet"
    layout: PolarLayout = "diameters"
    hold_out: float = 0.15  # share of the frames kept back to fit the selectors
    held_videos: tuple[str, ...] = ()  # or name the videos, by shell patterns
    seed: int = 0

    @property
    def published(self) -> bool:
        """Whether the loss, optimiser and augmentation are the paper's."""
        return self.architecture == "paper_pair"


PRESETS = {
    "finetune": Recipe(steps=1500, learning_rate=3e-4),
    "fresh": Recipe(steps=10_000, learning_rate=1e-3),
    "paper": Recipe(5000, 1e-4, batch=2, architecture="paper_pair", layout="radii"),
}
