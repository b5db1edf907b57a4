from dataclasses import replace

import cv2
import numpy as np
import pytest

from rtseg.segmentation.features import SHAPE_FEATURES, shape_features
from rtseg.segmentation.model import Model
from rtseg.segmentation.prediction import PATHWAYS
from rtseg.segmentation.selectors import SteadyPick, load_selector
from scenes import bar, prediction_of


def named_features(mask):
    return dict(zip(SHAPE_FEATURES, shape_features(mask), strict=True))


def test_features_of_a_bar_beside_a_speck():
    mask = bar(100, row=20, length=60, thickness=10)
    mask[90, 90] = True
    features = named_features(mask)
    assert features["components"] == 2
    assert features["tool share"] == pytest.approx(0.0601)
    assert features["area"] == pytest.approx(0.06)
    assert features["major axis"] == pytest.approx(4 * 0.6 / np.sqrt(12))
    assert features["eccentricity"] == pytest.approx(np.sqrt(1 - (10 / 60) ** 2))
    assert features["axis to centre"] == pytest.approx(0.3)
    assert (features["solidity"], features["Euler number"]) == (1, 1)


def test_a_ring_has_a_hole_and_diagonal_neighbours_are_apart():
    ring = cv2.circle(np.zeros((100, 100), np.uint8), (50, 50), 30, 1, 6).view(bool)
    assert named_features(ring)["Euler number"] == 0
    assert named_features(ring)["solidity"] < 0.5
    assert named_features(np.eye(5, dtype=bool))["components"] == 5


@pytest.mark.parametrize("name", ["auto", "features", "cnn"])
@pytest.mark.parametrize("fill", [0, 1])
def test_selectors_score_empty_and_full_masks(name, fill):
    mask = np.full((256, 256), fill)
    scores = load_selector(name, Model.load())(prediction_of(mask, mask))
    assert np.isfinite(scores[:2]).all()


@pytest.mark.parametrize(
    ("rect", "polar", "wanted"),
    [(0, 1, "polar"), (1, 0, "rect"), (0, 0.7, "blend"), (1, 1, "blend"), (0, 0, "blend")],
)
def test_the_shipped_auto_believes_a_pathway_that_alone_is_sure_of_a_tool(rect, polar, wanted):
    scores = load_selector("auto", Model.load())(prediction_of(rect * bar(), polar * bar()))
    assert PATHWAYS[scores.argmax()] == wanted


def test_an_auto_selector_from_the_first_release_scores_as_it_did():
    layers = {"hidden": np.linspace(-1, 1, 30).reshape(2, 15), "output": np.eye(2)}
    rest = {"mean": np.zeros(15), "std": np.ones(15), "hidden_bias": 0, "output_bias": 0}
    model = replace(Model.load(), selectors={f"auto.{k}": v for k, v in (layers | rest).items()})
    rect, polar = 0.9 * bar(length=60) + 0.6 * bar(row=8), 0.7 * bar(length=20) + bar(row=50)
    scores = load_selector("auto", model)(prediction_of(rect, polar))
    assert scores == pytest.approx([-0.96447, 0.22775, 0], abs=1e-5)


def test_the_pick_ignores_near_ties_and_follows_a_clear_lead():
    pick = SteadyPick()
    assert pick(np.array([0.0, 0.0, 0.001])) == "blend"
    wobble = np.random.default_rng(0).normal(0, 0.002, (500, 3))
    assert {pick(scores) for scores in wobble} == {"blend"}
    assert pick(np.array([0.0, 0.1, 0.0])) == "polar"
    assert [pick(np.array([0.01, 0.0, 0.0])) for _ in range(6)][::5] == ["polar", "rect"]
    assert pick(np.array([-np.inf, -np.inf, 0.0])) == "blend"


def test_the_pick_settles_on_a_blend_that_leads_by_little():
    pick = SteadyPick()
    pick(np.array([0.0, -np.inf, -np.inf]))
    assert [pick(np.array([-0.002, -0.02, 0.0])) for _ in range(20)][::19] == ["rect", "blend"]
