"""Training batches. A picture is augmented first and unrolled second, as a camera would see it."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from rtseg.arrays import Floats, Picture
from rtseg.training.examples import Example, draw_chances
from rtseg.training.recipe import Recipe
from rtseg.training.spoil import add_noise, relit, spoil
from rtseg.views.field import Box, Circle, Field
from rtseg.views.warps import Warps, warps_for

# Scenes are shown through each of these, whatever field they came with.
_FRAME = Box(0, 0, 1600, 900)
_FIELDS = [Field(_FRAME)] * 7 + [
    Field.clipped(_FRAME, Circle(x, 450, radius))
    for x, radius in [(800, 450), (800, 520), (800, 600), (800, 720), (800, 840), (450, 700)]
]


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
        layers = self._draw(rng)
        if not self._recipe.published:
            if rng.random() < 0.15:
                layers = _withdraw(layers, rng)
            if rng.random() < 0.35:
                donor = self._draw(rng)
                layers = _paste(_withdraw(donor, rng) if rng.random() < 0.3 else donor, layers, rng)
            if rng.random() < 0.02:
                layers = _featureless(len(layers), rng)
        picture = cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB)
        if self._recipe.published:
            picture = add_noise(picture, rng)
        else:
            picture = spoil(picture, layers[..., 3], rng)
        layers = cv2.merge([picture, layers[..., 3].copy()])
        border = np.array([rng.choice([0, 0, int(rng.integers(40))])] * 3 + [0], np.uint8)
        layers.view(np.uint32)[~warps.visible] = border.view(np.uint32)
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


def reframe(layers: Picture, size: int, rng: Generator) -> Picture:
    """Turn, flip, zoom, stretch, shear and shift; what comes into view is mirrored in."""
    angle = rng.choice(4, p=[0.5, 0.12, 0.26, 0.12]) * np.pi / 2
    if rng.random() < 0.6:
        angle += rng.uniform(-0.6, 0.6)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    span = np.exp(rng.uniform(-0.35, 0.15) + rng.uniform(-0.15, 0.15, 2))
    stretch = np.array([[span[0] * rng.choice([-1, 1]), rng.uniform(-0.1, 0.1)], [0, span[1]]])
    side = len(layers)
    linear = turn @ stretch * side / size
    centre = (side - 1) / 2 + rng.uniform(-1, 1, 2) * side * (max(1 - span.mean(), 0) / 2 + 0.04)
    to_source = np.column_stack([linear, centre - linear @ np.full(2, (size - 1) / 2)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(layers, to_source, (size, size), None, flags, cv2.BORDER_REFLECT)


def _withdraw(layers: Picture, rng: Generator) -> Picture:
    """Slide the scene until a tool only peeks in, which is when it is most often missed."""
    size = len(layers)
    rows, columns = np.nonzero(layers[::4, ::4, 3] > 127)
    if not len(rows):
        return layers
    axis = int(np.abs(rows.mean() - size / 8) > np.abs(columns.mean() - size / 8))
    along = 4 * (rows if axis else columns)
    showing = rng.uniform(0.04, 0.2) * size
    if along.mean() > size / 2:
        distance = np.clip(size - showing - along.min(), 0, size / 2)
    else:
        distance = -np.clip(along.max() - showing, 0, size / 2)
    shift = np.eye(2, 3)
    shift[axis, 2] = round(distance)
    return cv2.warpAffine(layers, shift, (size, size), None, cv2.INTER_NEAREST, cv2.BORDER_REFLECT)


def _featureless(size: int, rng: Generator) -> Picture:
    """A whited-out, dark or covered lens, which shows no tool."""
    level = rng.choice([0, 400, 400, *rng.uniform(0, 255, 3)])
    corners = level * rng.uniform(0.75, 1, 4) + rng.normal(0, rng.uniform(0, 25), (2, 2, 1))
    corners[..., 3] = 0
    return cv2.resize(np.asarray(corners.clip(0, 255), np.uint8), (size, size))


def _paste(donor: Picture, layers: Picture, rng: Generator) -> Picture:
    """The donor's tools over another scene, so that no organ goes with a tool."""
    opacity = cv2.blur(donor[..., 3], (3, 3)).astype(np.float32) / 255
    tools = relit(donor, layers, rng) if rng.random() < 0.6 else donor
    pasted = cv2.blendLinear(tools, layers, opacity, 1 - opacity)
    pasted[..., 3] = np.maximum(donor[..., 3], layers[..., 3])
    return pasted
