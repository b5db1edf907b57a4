"""The network that scores candidate vanishing points."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from rtseg.tools.conic_inputs import FIT_FEATURES, TOLERANCES_DEG
from rtseg.tools.conic_layer import ConicConvolution, towards

DILATIONS = (1.5, 6)
WIDTH = 32


class ConicNetwork(nn.Module):
    """A conic convolution along the outline, pooled twice, and a classifier for each candidate.

    Nothing that it reads changes when the picture turns, so tools may enter from any side.
    """

    def __init__(self) -> None:
        super().__init__()
        self.conic = ConicConvolution(1, WIDTH, DILATIONS)
        self.bearing = nn.Linear(2, WIDTH, bias=False)
        self.reach = nn.Linear(2, WIDTH, bias=False)
        self.local = nn.Linear(WIDTH, WIDTH)
        self.fit = _perceptron(FIT_FEATURES, 2 * WIDTH, WIDTH)
        self.context = nn.Linear(2 * WIDTH, WIDTH)
        self.mixed = nn.Linear(WIDTH, WIDTH, bias=False)
        self.classifier = _perceptron(3 * WIDTH, 2 * WIDTH, 2 * WIDTH, len(TOLERANCES_DEG))

    def forward(self, picture: Tensor, outline: Tensor, candidates: Tensor) -> Tensor:
        """The arrays of `conic_inputs`, with a batch axis -> (B, V, tolerances) logits."""
        places, reaches, to_far = outline.split([2, 2, 4], -1)
        vanishing, fit = candidates.split([3, FIT_FEATURES], -1)
        directions = towards(vanishing, places)
        bearings = (directions[..., None, :] * to_far.unflatten(-1, (2, 2))[:, None]).sum(-1)
        points = self.conic(picture, places, directions) + self.bearing(bearings)
        points = self.local((points + self.reach(reaches)[:, None]).relu()).relu()
        summary = torch.cat([points.mean(2), self.fit(fit)], -1)
        points = (self.mixed(points) + self.context(summary)[:, :, None]).relu()
        logits: Tensor = self.classifier(torch.cat([points.mean(2), summary], -1))
        return logits


def _perceptron(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])
