"""Selectors score the pathways on a frame; the best score is picked."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from rtseg.arrays import Floats
from rtseg.engines import load_engine
from rtseg.model_folder import Tensors
from rtseg.segmentation.features import (
    MISSED_SHARES,
    dispute_features,
    mask_stack,
    missed_shares,
    published_features,
)
from rtseg.segmentation.model import Model
from rtseg.segmentation.prediction import PATHWAYS, Pathway, Prediction
from rtseg_engines import Engine

SelectorName = Literal["auto", "features", "cnn", "rect", "polar", "blend"]

# Gives the Dice expected of each of PATHWAYS, up to a constant; -inf for one never picked.
Selector = Callable[[Prediction], Floats]

CNN_DICE_SCALE = 0.05  # the CNN gives a probability; this is about what a sure pick is worth


def load_selector(name: str, model: Model) -> Selector:
    if name in PATHWAYS:
        scores = np.where(np.array(PATHWAYS) == name, 0.0, -np.inf)
        return lambda _: scores
    if name == "auto":
        return partial(_auto, model.selector(name))
    if name == "features":
        return partial(_features, model.selector(name))
    # So small a network stays on the CPU, where its input already is.
    return partial(_cnn, load_engine(model.selector_network, "cpu"))


def perceptron(weights: Tensors, features: Floats) -> Floats:
    scaled = (features - weights["mean"]) / weights["std"]
    hidden = np.tanh(weights["hidden"] @ scaled + weights["hidden_bias"])
    return np.asarray(weights["output"] @ hidden + weights["output_bias"])


def _auto(weights: Tensors, prediction: Prediction) -> Floats:
    features = missed_shares if len(weights["mean"]) == MISSED_SHARES else dispute_features
    return np.array([*perceptron(weights, features(prediction)), 0], np.float32)


def _features(weights: Tensors, prediction: Prediction) -> Floats:
    return np.array([*perceptron(weights, published_features(prediction)), 0, -np.inf], np.float32)


def _cnn(engine: Engine, prediction: Prediction) -> Floats:
    rect_wins = engine(mask_stack(prediction)[None]).item()
    return np.array([(2 * rect_wins - 1) * CNN_DICE_SCALE, 0.0, -np.inf])


def margin(scores: Floats) -> float:
    """The Dice that rect is expected to gain over polar; 0 under a fixed selector."""
    return float(scores[0] - scores[1]) if np.isfinite(scores[:2]).all() else 0.0


class SteadyPick:
    """Keeps a pathway until staying has cost enough, so that near ties do not flap."""

    SWITCH_COST = 0.03  # in Dice, summed over frames
    TIE = 0.003

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._held: int | None = None
        self._cost = 0.0

    def __call__(self, scores: Floats) -> Pathway:
        best = int(scores.argmax())
        if self._held is not None:
            tie = 0.0 if PATHWAYS[best] == "blend" else self.TIE  # ties settle on the steadiest
            self._cost = max(0.0, self._cost + scores[best] - scores[self._held] - tie)
        if self._held is None or self._cost > self.SWITCH_COST:
            self._held, self._cost = best, 0.0
        return PATHWAYS[self._held]
