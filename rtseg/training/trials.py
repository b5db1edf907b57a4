"""Run a trained network on held-out frames, to score it and to teach the selectors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from rtseg.arrays import Floats, Mask
from rtseg.labelled.scores import FALSE_ALARM_SHARE, dice
from rtseg.segmentation.features import mask_stack, missed_shares, published_features
from rtseg.segmentation.pathways import predict
from rtseg.segmentation.prediction import PATHWAYS
from rtseg.training.compose import reframe
from rtseg.training.examples import Example
from rtseg.training.recipe import Recipe
from rtseg.training.spoil import spoil
from rtseg.views.warps import warps_for

MOST_VARIANTS = 10
ENOUGH_TRIALS = 2400
FALSE_ALARM_COST = 0.3  # in Dice; without it, selectors learn to take the larger mask


@dataclass(frozen=True)
class Trial:
    order: int  # of its frame among the held-out ones
    reported: bool  # it holds a tool, and is not turned or spoilt
    dice: Floats  # of each of PATHWAYS
    published: Floats
    missed: Floats
    masks: Floats


def variants_of(examples: Sequence[Example], recipe: Recipe) -> int:
    """The paper fits its selectors on plain frames; more trials make steadier ones."""
    wanted = -(-ENOUGH_TRIALS // max(len(examples), 1))
    return 1 if recipe.published else min(wanted, MOST_VARIANTS)


def run_trials(
    network: nn.Module, examples: Sequence[Example], recipe: Recipe, variants: int
) -> Iterator[Trial]:
    """Each frame as it is, and then turned, zoomed and spoilt, so that the pathways differ."""
    device = next(network.eval().parameters()).device

    @torch.inference_mode()
    def engine(batch: Floats) -> Floats:
        pictures = torch.from_numpy(batch).to(device, memory_format=torch.channels_last)
        return np.asarray(network(pictures).sigmoid().cpu())

    size, rng = recipe.size, np.random.default_rng(recipe.seed)
    for order, example in enumerate(examples):
        warps = warps_for(example.field, size, recipe.layout)
        layers = example.captured
        for variant in range(variants):
            if variant:
                layers = reframe(example.layers, size, rng)
                layers[..., :3] = spoil(layers[..., :3].copy(), layers[..., 3], rng)
                layers *= warps.visible[..., None]
            prediction = predict(engine, layers[..., :3].copy(), warps, recipe.rect_share)
            truth = layers[..., 3] > 127
            scores = [_score(prediction.probability(name) > 0.5, truth) for name in PATHWAYS]
            yield Trial(
                order,
                reported=not variant and bool(truth.any()),
                dice=np.array(scores, np.float32),
                published=published_features(prediction),
                missed=missed_shares(prediction),
                masks=mask_stack(prediction),
            )


def mean_dice(trials: Iterable[Trial]) -> dict[str, float]:
    """Of each pathway, on the plain frames that hold a tool. Empty if there are none."""
    plain = [trial.dice for trial in trials if trial.reported]
    means = np.mean(plain, axis=0, dtype=float).round(4).tolist() if plain else []
    return dict(zip(PATHWAYS, means, strict=False))


def _score(mask: Mask, truth: Mask) -> float:
    if truth.any():
        return dice(mask, truth)
    return 1 - FALSE_ALARM_COST * min(float(mask.mean()) / FALSE_ALARM_SHARE, 1)
