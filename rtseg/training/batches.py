"""Training batches. A picture is augmented first and unrolled second, as a camera would see it."""

import sys
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache, partial

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from rtseg.arrays import Floats, Picture
from rtseg.training.bench_top import on_a_bench
from rtseg.training.compose import compose, reframe
from rtseg.training.examples import Example, draw_chances
from rtseg.training.false_colour import false_colour
from rtseg.training.recipe import Recipe
from rtseg.training.spoil import add_noise, filled, mix, regraded, spoil
from rtseg.views.field import Box, Circle, Field
from rtseg.views.warps import Warps, visible_in_view, warps_for

# Scenes are shown through each of these, whatever field they came with.
_FRAME = Box(0, 0, 1600, 900)
_DISCS = [
    Field.clipped(_FRAME, Circle(x, 450, radius))
    for x, radius in [(800, 450), (800, 520), (800, 600), (800, 720), (800, 840), (450, 700)]
]
_FIELDS = [Field(_FRAME)] * 7 + _DISCS
AS_CAPTURED = 0.2  # share of the scenes that keep their own framing, border and boxes
FOREIGN, USUAL = slice(0, None, 2), slice(1, None, 2)  # a batch's halves, under `Recipe.foreign`
ON_A_BENCH = 0.25  # share of the foreign scenes; the others are in false colour


class Batches(torch.utils.data.Dataset[tuple[Tensor, Tensor, Tensor]]):
    """Batch `step` depends on the seed and the step alone, so a resumed run sees the same data."""

    def __init__(self, examples: Sequence[Example], recipe: Recipe) -> None:
        self._examples, self._recipe = examples, recipe
        self._cumulative = np.cumsum(draw_chances(examples))

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor, Tensor]:
        """Pictures (2n, 3, size, size), then masks and pixel weights (2n, 1, size, size), uint8
        but for the weights. Rectangular views come first, and then polar ones."""
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, step])
        views, weights = zip(*(self._view(i, rng) for i in range(2 * recipe.batch)), strict=True)
        batch = torch.from_numpy(np.stack(views)).permute(0, 3, 1, 2)
        return batch[:, :3], batch[:, 3:], torch.from_numpy(np.stack(weights))[:, None]

    def loader(self, steps: range, workers: int) -> Iterable[tuple[Tensor, Tensor, Tensor]]:
        # Forked workers share the frames. Python's default would give each a copy of them all.
        start = "fork" if workers and sys.platform == "linux" else None
        return torch.utils.data.DataLoader(
            self, None, sampler=steps, num_workers=workers, multiprocessing_context=start
        )

    def _view(self, index: int, rng: Generator) -> tuple[Picture, Floats]:
        recipe = self._recipe
        polar = index >= recipe.batch - recipe.more_polar
        if recipe.published:
            field, layers = self._published_scene(rng)
        elif recipe.foreign and index in range(2 * recipe.batch)[FOREIGN]:
            field, layers = self._foreign_scene(rng)
        else:
            field, layers = self._usual_scene(rng)
        weights = np.ones(layers.shape[:2], np.float32)
        if polar:
            warps = warps_for(field, recipe.size, recipe.layout)
            layers = warps.unroll(layers)
            if not recipe.published:
                weights = _area_weights(warps)
        # Upside down, a polar view is that of a mirrored scene, as the other is from left to right.
        if rng.random() < 0.5:
            return cv2.flip(layers, int(not polar)), cv2.flip(weights, int(not polar))
        return layers, weights

    def _published_scene(self, rng: Generator) -> tuple[Field, Picture]:
        field, layers = _FIELDS[rng.integers(len(_FIELDS))], self._reframed(rng)
        layers[..., :3] = add_noise(layers[..., :3].copy(), rng)
        return field, layers * _visible(field, len(layers))[..., None]

    def _usual_scene(self, rng: Generator) -> tuple[Field, Picture]:
        if rng.random() < AS_CAPTURED:
            return self._captured_scene(rng)
        return self._composed_scene(rng)

    def _foreign_scene(self, rng: Generator) -> tuple[Field, Picture]:
        if rng.random() < ON_A_BENCH:
            return self._composed_scene(rng, bench=True)
        field, layers = self._usual_scene(rng)
        picture, tools = cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB), layers[..., 3].copy()
        return field, cv2.merge([false_colour(picture, tools, rng), tools])

    def _captured_scene(self, rng: Generator) -> tuple[Field, Picture]:
        """Painted borders and boxes alone leave a network that takes real ones for shafts."""
        example = self._example(rng)
        picture = regraded(cv2.cvtColor(example.captured, cv2.COLOR_RGBA2RGB), rng)
        return example.field, cv2.merge([picture, example.captured[..., 3].copy()])

    def _composed_scene(self, rng: Generator, bench: bool = False) -> tuple[Field, Picture]:
        field = _FIELDS[rng.integers(len(_FIELDS))]
        layers = compose(partial(self._reframed, rng), rng)
        if bench:
            layers = on_a_bench(layers, rng)
        if rng.random() < 0.1:
            layers = _with_unfound_border(layers, rng)
        picture = spoil(cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB), layers[..., 3], rng)
        return field, _blanked(cv2.merge([picture, layers[..., 3].copy()]), field, rng)

    def _example(self, rng: Generator) -> Example:
        return self._examples[int(np.searchsorted(self._cumulative[:-1], rng.random()))]

    def _reframed(self, rng: Generator) -> Picture:
        return reframe(self._example(rng).layers, self._recipe.size, rng)


def as_input(pictures: Tensor) -> Tensor:
    """A batch's pictures as a network takes them."""
    return pictures.contiguous(memory_format=torch.channels_last) / 255


_visible = cache(visible_in_view)


@lru_cache(maxsize=16)
def _area_weights(warps: Warps) -> Floats:
    """Masks are judged in the picture, where a polar pixel at the rim covers the most."""
    return warps.polar_area() + 0.1


def _with_unfound_border(layers: Picture, rng: Generator) -> Picture:
    """In a dark or hazy frame, the field of view may be taken for larger than it is."""
    size = len(layers)
    disc = _visible(_DISCS[rng.integers(len(_DISCS))], size)
    border = cv2.blur(np.float32(1) - disc, (int(rng.integers(1, size // 20 + 2)),) * 2)
    if rng.random() < 0.4:
        layers = cv2.transform(layers, np.diag([*[rng.uniform(0.25, 0.7)] * 3, 1]))
    tint = np.array([*rng.uniform(0, [24, 12, 12]) * rng.integers(2), 0])
    return mix(layers, filled(layers, tint), border)


def _blanked(layers: Picture, field: Field, rng: Generator) -> Picture:
    """Paint the border, at times a little wider than was found, and boxes such as hide a name."""
    size = len(layers)
    hidden = ~_visible(field, size)
    if rng.random() < 0.12:
        hidden = np.roll(hidden, (rng.integers(-2, 3, 2) * size // 128).tolist(), (0, 1)) | hidden
    boxes = rng.choice([0, 1, 3], p=[0.75, 0.17, 0.08])
    for _ in range(boxes):
        extent = size * np.exp(rng.uniform(-3.5, [-1.5, -0.7]))
        start = (size - extent) * rng.choice([0, 0, 1, 1, *rng.random(4)], 2)
        (top, left), (bottom, right) = np.rint([start, start + extent]).astype(int)
        hidden[top:bottom, left:right] = True
    if not hidden.any():
        return layers
    # Scaling and compression leave real edges soft.
    opacity = cv2.GaussianBlur(hidden.astype(np.float32), (5, 5), rng.uniform(0.2, 1))
    level = rng.choice([0, 0, rng.uniform(0, 18 if boxes else 40)])
    return mix(layers, filled(layers, np.array([level] * 3 + [0])), opacity)
