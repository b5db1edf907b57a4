"""Training batches. A picture is augmented first and unrolled second, as a camera would see it."""

from collections.abc import Sequence
from functools import cache, partial

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from rtseg.arrays import Floats, Mask, Picture
from rtseg.training.compose import compose, reframe
from rtseg.training.examples import Example, draw_chances
from rtseg.training.recipe import Recipe
from rtseg.training.spoil import add_noise, mix, spoil
from rtseg.views.field import Box, Circle, Field
from rtseg.views.warps import Warps, visible_in_view, warps_for

# Scenes are shown through each of these, whatever field they came with.
_FRAME = Box(0, 0, 1600, 900)
_DISCS = [
    Field.clipped(_FRAME, Circle(x, 450, radius))
    for x, radius in [(800, 450), (800, 520), (800, 600), (800, 720), (800, 840), (450, 700)]
]
_FIELDS = [Field(_FRAME)] * 7 + _DISCS


class Batches(torch.utils.data.Dataset[tuple[Tensor, Tensor, Tensor]]):
    """Batch `step` depends on the seed and the step alone, so a resumed run sees the same data."""

    def __init__(self, examples: Sequence[Example], recipe: Recipe) -> None:
        self._examples, self._recipe = examples, recipe
        self._cumulative = np.cumsum(draw_chances(examples))

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor, Tensor]:
        """Pictures (2n, 3, size, size), then masks and pixel weights (2n, 1, size, size), uint8
        but for the weights. The first n are rectangular views and the rest polar."""
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, step])
        views, weights = [], []
        for polar in [False] * recipe.batch + [True] * recipe.batch:
            warps = warps_for(_FIELDS[rng.integers(len(_FIELDS))], recipe.size, recipe.layout)
            layers = self._scene(warps, rng)
            views.append(warps.unroll(layers) if polar else layers)
            weights.append(_pixel_weights(warps, polar and not recipe.published))
        batch = torch.from_numpy(np.stack(views)).permute(0, 3, 1, 2)
        return batch[:, :3], batch[:, 3:], torch.from_numpy(np.stack(weights))[:, None]

    def _scene(self, warps: Warps, rng: Generator) -> Picture:
        published = self._recipe.published
        layers = self._draw(rng) if published else compose(partial(self._draw, rng), rng)
        if not published and rng.random() < 0.1:
            layers = _with_unfound_border(layers, rng)
        picture = cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB)
        picture = add_noise(picture, rng) if published else spoil(picture, layers[..., 3], rng)
        layers = cv2.merge([picture, layers[..., 3].copy()])
        border = np.array([rng.choice([0, 0, int(rng.integers(40))])] * 3 + [0], np.uint8)
        hidden = ~warps.visible if published else _hidden(warps, rng)
        layers.view(np.uint32)[hidden] = border.view(np.uint32)
        return layers

    def _draw(self, rng: Generator) -> Picture:
        index = int(np.searchsorted(self._cumulative[:-1], rng.random()))
        return reframe(self._examples[index].layers, self._recipe.size, rng)


@cache
def _pixel_weights(warps: Warps, by_area: bool) -> Floats:
    """Masks are judged in the picture, where a polar pixel at the rim covers the most."""
    if not by_area:
        return np.ones(warps.visible.shape, np.float32)
    return warps.polar_area() + 0.1


def _with_unfound_border(layers: Picture, rng: Generator) -> Picture:
    """In a dark or hazy frame, the field of view may be taken for larger than it is."""
    size = len(layers)
    disc = visible_in_view(_DISCS[rng.integers(len(_DISCS))], size)
    border = cv2.blur(np.float32(1) - disc, (int(rng.integers(1, size // 20 + 2)),) * 2)
    if rng.random() < 0.4:
        layers = cv2.transform(layers, np.diag([*[rng.uniform(0.25, 0.7)] * 3, 1]))
    return mix(layers, np.zeros_like(layers), border)


def _hidden(warps: Warps, rng: Generator) -> Mask:
    """The border, at times a little wider than was found, and boxes such as hide a name."""
    size, hidden = len(warps.visible), ~warps.visible
    if rng.random() < 0.12:
        hidden = np.roll(hidden, rng.integers(-2, 3, 2) * size // 128, (0, 1)) | hidden
    for _ in range(rng.choice([0, 1, 3], p=[0.8, 0.12, 0.08])):
        extent = size * np.exp(rng.uniform(-3.5, [-1.5, -0.7]))
        start = (size - extent) * rng.choice([0, 0.03, 0.1, 0.9, 0.97, 1, rng.random()], 2)
        (top, left), (bottom, right) = np.rint([start, start + extent]).astype(int)
        hidden[top:bottom, left:right] = True
    return hidden
