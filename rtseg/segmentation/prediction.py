"""Both pathways' answers for one frame, at the network's size."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import cv2

from rtseg.arrays import Floats, Picture
from rtseg.views.warps import Warps

Pathway = Literal["rect", "polar", "blend"]
PATHWAYS: tuple[Pathway, ...] = get_args(Pathway)


@dataclass
class Prediction:
    """Probabilities are float32, (size, size)."""

    warps: Warps
    rect_view: Picture
    rect: Floats
    unrolled: Floats  # the polar pathway's answer, in the polar view
    polar: Floats  # the same, back-transformed to the rectangular view
    rect_share: float = 0.5  # of the blend

    @cached_property
    def polar_view(self) -> Picture:
        return self.warps.unroll(self.rect_view)

    @cached_property
    def blend(self) -> Floats:
        return cv2.addWeighted(self.rect, self.rect_share, self.polar, 1 - self.rect_share, 0)

    def probability(self, pathway: Pathway) -> Floats:
        probability: Floats = getattr(self, pathway)
        return probability
