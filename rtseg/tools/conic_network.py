"""The network that scores candidate vanishing points."""

import torch
from torch import Tensor, nn

from rtseg.tools.conic_inputs import FIT_FEATURES, TOLERANCES_DEG
from rtseg.tools.conic_layer import ConicConvolution, towards

DILATIONS = (3, 12)
WIDTH = 32


class ConicNetwork(nn.Module):
    """A conic convolution along the outline, pooled twice, and a classifier for each candidate.

    Nothing that it reads changes when the picture turns, so tools may enter from any side.
    """

    def __init__(self) -> None:
        super().__init__()
        self.conic = ConicConvolution(1, WIDTH, DILATIONS)
        self.position = nn.Linear(4, WIDTH, bias=False)
        self.local = nn.Linear(WIDTH, WIDTH)
        self.fit = nn.Sequential(
            nn.Linear(FIT_FEATURES, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, WIDTH)
        )
        self.context = nn.Linear(2 * WIDTH, WIDTH)
        self.mixed = nn.Linear(WIDTH, WIDTH, bias=False)
        self.classifier = nn.Sequential(
            nn.Linear(3 * WIDTH, 2 * WIDTH),
            nn.ReLU(),
            nn.Linear(2 * WIDTH, 2 * WIDTH),
            nn.ReLU(),
            nn.Linear(2 * WIDTH, len(TOLERANCES_DEG)),
        )

    def forward(self, picture: Tensor, outline: Tensor, candidates: Tensor) -> Tensor:
        """The arrays of `conic_inputs`, with a batch axis -> (B, V, tolerances) logits."""
        places, to_far, reaches = outline.split(2, -1)
        vanishing, fit = candidates.split([3, FIT_FEATURES], -1)
        directions = towards(vanishing, places)
        (dx, dy), (far_x, far_y) = directions.unbind(-1), to_far[:, None].unbind(-1)
        along, across = dx * far_x + dy * far_y, (dx * far_y - dy * far_x) * 4
        position = torch.cat(
            [torch.stack([along, across], -1), reaches[:, None].expand_as(directions)], -1
        )
        points = (self.conic(picture, places, directions) / 64 + self.position(position)).relu()
        points = self.local(points).relu()
        summary = torch.cat([points.mean(2), self.fit(fit)], -1)
        points = (self.mixed(points) + self.context(summary)[:, :, None]).relu()
        logits: Tensor = self.classifier(torch.cat([points.mean(2), summary], -1))
        return logits
