import cv2
import numpy as np
import pytest

from rtseg.training.bench_top import on_a_bench
from rtseg.training.false_colour import false_colour, fluorescing, turning_hue
from rtseg.training.spoil import LUMA
from scenes import tissue

SEEDS = range(20)


@pytest.fixture
def layers():
    """A grey tool on tissue."""
    layers = cv2.merge([tissue(64, 64), np.zeros((64, 64), np.uint8)])
    layers[20:36, :40] = 90, 90, 90, 255
    return layers


@pytest.mark.parametrize("degrees", [45, 120, 180, 300])
def test_a_turn_of_hue_keeps_greys_and_brightness(degrees):
    turn, red = turning_hue(degrees), np.array([180, 90, 80])
    assert turn @ np.ones(3) == pytest.approx(np.ones(3))
    assert LUMA @ turn == pytest.approx(LUMA)
    assert np.abs(turn @ red - red).max() > 30
    assert turning_hue(-degrees) @ turn == pytest.approx(np.eye(3))


def test_a_black_border_stays_black_in_false_colour(layers):
    layers[48:] = 0
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        recoloured = false_colour(layers[..., :3].copy(), layers[..., 3].copy(), rng)
        assert recoloured[:48].any(axis=2).all()
        assert not recoloured[48:].any()


def test_tissue_glows_and_tools_do_not(layers):
    picture, tools = layers[:48, :, :3].copy(), layers[:48, :, 3].copy()
    changed = fluorescing(picture, tools, np.random.default_rng(0)) != picture
    assert changed[tools == 0].any()
    assert not changed[tools > 0].any()


def test_a_bench_keeps_the_tool_and_its_label_and_none_of_the_tissue(layers):
    def bench(of, seed):
        return on_a_bench(of, np.random.default_rng(seed))

    other = 255 - layers
    other[..., 3] = layers[..., 3]
    for seed in SEEDS:
        differs = (bench(layers, seed) != bench(other, seed)).any(axis=2)
        assert differs[21:35, :39].all()
        assert differs.sum() <= differs[19:37, :41].sum()
        assert np.array_equal(bench(layers, seed)[..., 3], layers[..., 3])
