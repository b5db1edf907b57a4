import numpy as np
import pytest

from rtseg.labelled.frames import LabelledFrame
from rtseg.training.borders import without_borders
from rtseg.training.compose import reframe
from rtseg.training.examples import Example
from rtseg.views.field import Box, Circle, Field
from scenes import bar, seen_through, tissue

EVERYWHERE = np.ones((64, 64), bool)


def layers_of(picture, mask):
    return np.dstack([picture, mask * np.uint8(255)])


@pytest.mark.parametrize("seed", range(6))
def test_no_turn_of_a_frame_shows_its_black_border_or_boxes(seed):
    rng = np.random.default_rng(seed)
    disc = Field.clipped(Box(0, 0, 640, 360), Circle(320, 180, rng.uniform(170, 330)))
    picture = seen_through(disc, seed=seed)
    picture[200:230, 260:380] = 0
    example = Example.of(LabelledFrame(None, picture, np.zeros((360, 640), bool)), 128)
    assert all(reframe(example.layers, 128, rng)[..., 0].min() > 100 for _ in range(10))


def test_a_tool_runs_on_into_the_border_with_its_label():
    picture, tool, visible = tissue(64, 64), bar(), EVERYWHERE.copy()
    picture[tool], visible[:, :10] = (20, 200, 20), False
    filled = without_borders(layers_of(picture, tool) * visible[..., None], visible)
    assert np.array_equal(filled[..., 3] > 0, tool)
    assert np.array_equal(filled[..., 1] == 200, tool)


def test_a_black_shaft_and_a_round_cavity_are_not_taken_for_boxes():
    picture, (rows, columns) = tissue(64, 64), np.indices((64, 64))
    picture[bar(row=14) | (np.hypot(rows - 40, columns - 32) < 12)] = 0
    layers = layers_of(picture, bar(row=14))
    assert np.array_equal(without_borders(layers, EVERYWHERE), layers)


@pytest.mark.parametrize("length", [2, 40])
def test_a_dark_scene_stays_as_it_is_even_with_a_tool_barely_in_view(length):
    layers = layers_of(np.zeros((64, 64, 3), np.uint8), bar(length=length))
    assert np.array_equal(without_borders(layers, EVERYWHERE), layers)
