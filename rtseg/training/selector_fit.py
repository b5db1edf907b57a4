"""Fit the three selectors to trials on frames that the network did not train on.

Which pathway wins a frame is mostly noise. So each selector is held back, by a penalty or by
stopping early, as far as gives the best picks on trials left out of its fit. With nothing to
learn, it comes out as the pathway that is best on average.
"""

import copy
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rtseg.model_folder import Tensors
from rtseg.segmentation.model import CNN_SELECTOR_SIZE, Model, stored
from rtseg.segmentation.networks import selector_cnn
from rtseg.segmentation.selectors import perceptron
from rtseg.training.trials import Trial

FOLDS = 4
WORTHWHILE_DICE = 2e-4
# The published selectors' gains are clipped to this. They cannot see how sure a pathway is, so a
# few outright misses would teach them to believe whichever marks more, and false alarms would rise.
LARGEST_GAIN = 0.1
STEADINESS = 0.003  # in Dice; the blend flickers less in video, so it wins near ties
CNN_EPOCHS = 8
# About one frame in 100 shows a missed tool. Fitted to a few, `auto` flaps or prefers the miss.
FRAMES_TO_LEARN_MISSES = 200
CLEAR_LEAD = 0.003  # in Dice, over an inherited selector; luck gives the best of a few fits less


class Design(NamedTuple):
    hidden: int
    largest_gain: float
    penalties: tuple[float, ...]  # strongest first, which wins a tie


PUBLISHED = Design(100, LARGEST_GAIN, (1.0, 0.1, 0.03, 0.01, 0.003))
AUTO = Design(16, 1.0, (0.1, 1e-3, 3e-4, 1e-4))
CONSTANT_AUTO = AUTO._replace(penalties=AUTO.penalties[:1])


def fit_selectors(trials: Sequence[Trial], seed: int, start: Model | None = None) -> Tensors:
    """`start`'s `auto` stays unless there are frames enough to fit a clearly better one."""

    def stacked(name: str) -> Tensor:
        return torch.from_numpy(np.stack([getattr(trial, name) for trial in trials]))

    torch.manual_seed(seed)
    dice = stacked("dice")
    # Runs of consecutive frames, so that near copies share a fold.
    frames = torch.unique(torch.tensor([trial.order for trial in trials]), return_inverse=True)[1]
    fold = frames * FOLDS // (frames.max() + 1)
    rect_gain = dice[:, :1] - dice[:, 1:2]
    gains_over_blend = dice[:, :2] - dice[:, 2:] - STEADINESS
    auto = start.selector("auto") if start else None
    if frames.max() + 1 >= FRAMES_TO_LEARN_MISSES:
        auto = _best_perceptron(stacked("missed"), gains_over_blend, fold, AUTO, auto)
    elif auto is None:
        auto = _best_perceptron(stacked("missed"), gains_over_blend, fold, CONSTANT_AUTO)
    fitted = {
        "features": _best_perceptron(stacked("published"), rect_gain, fold, PUBLISHED),
        "auto": auto,
        "cnn": _fit_cnn(stacked("masks"), rect_gain, fold),
    }
    return {f"{name}.{key}": value for name, part in fitted.items() for key, value in part.items()}


def _gain(predicted: Tensor, gains: Tensor) -> float:
    """The Dice won by taking the option with the best predicted gain, or none if all lose."""
    pick = functional.pad(predicted, (0, 1)).argmax(1, keepdim=True)
    return functional.pad(gains, (0, 1)).gather(1, pick).sum().item()


def _best_perceptron(
    features: Tensor, gains: Tensor, fold: Tensor, design: Design, inherited: Tensors | None = None
) -> Tensors:
    mean, std = features.mean(0), features.std(0, correction=0) + 1e-3
    scaled = (features - mean) / std
    best_penalty, best_gain = design.penalties[0], -np.inf
    for penalty in design.penalties:
        gain = 0.0
        for left_out in (fold == index for index in range(FOLDS)):
            weights = _fit_perceptron(scaled[~left_out], gains[~left_out], design, penalty)
            gain += _gain(_perceptron(weights, scaled[left_out]), gains[left_out]) / len(gains)
        if gain > best_gain + WORTHWHILE_DICE:
            best_penalty, best_gain = penalty, gain
    if inherited and len(inherited["mean"]) == len(mean):  # 0.1.0's has other inputs
        predicted = torch.tensor(np.array([perceptron(inherited, row) for row in features.numpy()]))
        if _gain(predicted, gains) / len(gains) + CLEAR_LEAD > best_gain:
            return inherited
    weights = _fit_perceptron(scaled, gains, design, best_penalty) | {"mean": mean, "std": std}
    return {name: value.detach().numpy() for name, value in weights.items()}


def _perceptron(weights: dict[str, Tensor], scaled: Tensor) -> Tensor:
    hidden = functional.linear(scaled, weights["hidden"], weights["hidden_bias"]).tanh()
    return functional.linear(hidden, weights["output"], weights["output_bias"])


def _fit_perceptron(
    scaled: Tensor, gains: Tensor, design: Design, penalty: float
) -> dict[str, Tensor]:
    hidden, largest, _ = design
    targets = (gains / largest).clip(-1, 1)
    weights = {
        "hidden": 0.1 * torch.randn(hidden, scaled.shape[1]),
        "hidden_bias": 0.5 * torch.randn(hidden),
        "output": 0.1 * torch.randn(gains.shape[1], hidden),
        "output_bias": torch.zeros(gains.shape[1]),
    }
    parameters = [value.requires_grad_() for value in weights.values()]
    optimiser = torch.optim.LBFGS(
        parameters, max_iter=60, history_size=10, line_search_fn="strong_wolfe"
    )

    def closure() -> Tensor:
        optimiser.zero_grad()
        size = weights["hidden"].square().sum() + weights["output"].square().sum()
        loss = functional.mse_loss(_perceptron(weights, scaled), targets) + penalty * size
        loss.backward()
        return loss

    optimiser.step(closure)
    # What was clipped still counts towards which pathway is best on average.
    bias = weights["output_bias"] * largest + (gains - targets * largest).mean(0)
    return weights | {"output": weights["output"] * largest, "output_bias": bias}


def _fit_cnn(masks: Tensor, rect_gain: Tensor, fold: Tensor) -> Tensors:
    """Cross-entropy on whether rect wins, each frame weighted by how much its pick matters."""
    network = selector_cnn(CNN_SELECTOR_SIZE)
    masks = masks.contiguous(memory_format=torch.channels_last)  # for quicker pooling
    with torch.no_grad():
        network.get_parameter(f"{len(network) - 1}.weight").zero_()
        network.get_parameter(f"{len(network) - 1}.bias").fill_(
            0.3 if rect_gain.sum() >= 0 else -0.3
        )
    optimiser = torch.optim.AdamW(network.parameters(), 3e-4)
    check = fold % 2 == 1
    weight = (rect_gain.abs() / LARGEST_GAIN).clip(max=1)
    best, best_gain = copy.deepcopy(network), -np.inf
    for epoch in range(CNN_EPOCHS + 1):
        with torch.no_grad():
            predicted = torch.cat([network(batch) for batch in masks[check].split(256)])
        gain = _gain(predicted, rect_gain[check]) / int(check.sum())
        if gain > best_gain + 5 * WORTHWHILE_DICE:
            best, best_gain = copy.deepcopy(network), gain
        if epoch == CNN_EPOCHS:
            break
        fit = (~check).nonzero()[:, 0]
        for batch in fit[torch.randperm(len(fit))].split(32):
            target = (rect_gain[batch] >= 0).float()
            optimiser.zero_grad()
            logits = network(masks[batch])
            functional.binary_cross_entropy_with_logits(logits, target, weight[batch]).backward()
            optimiser.step()
    return stored(best)
