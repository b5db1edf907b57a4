from dataclasses import replace

import numpy as np
import pytest
import torch

from rtseg.segmentation.features import mask_stack, missed_shares, published_features
from rtseg.segmentation.model import Model
from rtseg.segmentation.selectors import load_selector
from rtseg.training import selector_fit
from rtseg.training.selector_fit import fit_selectors
from rtseg.training.trials import Trial
from scenes import bar, prediction_of


def trial_of(order, prediction, scores):
    features = (f(prediction) for f in (published_features, missed_shares, mask_stack))
    return Trial(order, True, np.float32(scores), *features)


def test_fitted_selectors_learn_to_avoid_the_pathway_that_lost_the_tool():
    def case(index):
        whole, part = bar(row=8 + index * 7 % 48, length=60), bar(row=8 + index * 7 % 48, length=9)
        return prediction_of(*((whole, part) if index % 2 else (part, whole))), 1 - index % 2

    trials = []
    for index in range(200):
        prediction, winner = case(index)
        scores = np.array([0.3, 0.3, 0.6], np.float32)
        scores[winner] = 1
        trials.append(trial_of(index, prediction, scores))
    model = replace(Model.load(), selectors=fit_selectors(trials, seed=0))
    for name in ("features", "auto"):
        selector = load_selector(name, model)
        assert all(selector(p).argmax() == winner for p, winner in map(case, range(200, 210)))
    cnn = model.selector_network.build()
    for prediction, winner in map(case, range(200, 210)):
        assert (cnn(torch.from_numpy(mask_stack(prediction))[None]) < 0.5) == winner


def test_with_nothing_to_learn_selectors_take_the_pathway_that_is_best_on_average():
    """Polar wins a little on most frames, and loses a few outright."""
    rng, prediction = np.random.default_rng(0), prediction_of(bar(), bar())
    scores = [(0.9, 0.1, 0.3) if rng.random() < 0.1 else (0.88, 0.9, 0.9) for _ in range(64)]
    trials = [trial_of(index, prediction, each) for index, each in enumerate(scores)]
    model = replace(Model.load(), selectors=fit_selectors(trials, seed=0))
    assert [load_selector(name, model)(prediction).argmax() for name in ("features", "auto")] == [
        0,
        0,
    ]


def test_auto_takes_the_steadier_blend_on_a_near_tie():
    prediction = prediction_of(bar(), bar())
    trials = [trial_of(index, prediction, (0.901, 0.8, 0.9)) for index in range(8)]
    model = replace(Model.load(), selectors=fit_selectors(trials, seed=0))
    assert load_selector("auto", model)(prediction).argmax() == 2


@pytest.mark.parametrize(
    ("frames", "agreeing", "wanted"),
    [(8, (0.9, 0.88, 0.9), 1), (8, (0.9, 0.5, 0.7), 0), (7, (0.9, 0.5, 0.7), 1)],
)
def test_fine_tuning_keeps_auto_unless_enough_frames_teach_a_better_one(
    monkeypatch, frames, agreeing, wanted
):
    """None of them shows a missed tool, so a new selector cannot know what to do about one."""
    monkeypatch.setattr(selector_fit, "FRAMES_TO_LEARN_MISSES", 8)
    trials = [trial_of(index, prediction_of(bar(), bar()), agreeing) for index in range(frames)]
    model = replace(Model.load(), selectors=fit_selectors(trials, 0, Model.load()))
    assert load_selector("auto", model)(prediction_of(0 * bar(), bar())).argmax() == wanted


def test_a_few_frames_do_not_teach_auto_to_prefer_a_missed_tool():
    missed, empty = prediction_of(0 * bar(), bar()), prediction_of(0 * bar(), 0 * bar())
    trials = [trial_of(index, missed, (1, 0.7, 0.9)) for index in range(0, 24, 6)]
    trials += [trial_of(index, empty, (0.85, 0.85, 0.9)) for index in range(24)]
    model = replace(Model.load(), selectors=fit_selectors(trials, seed=0))
    assert load_selector("auto", model)(missed).argmax() == 2
