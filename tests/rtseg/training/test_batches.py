import sys
from dataclasses import replace

import numpy as np
import pytest

from rtseg.labelled.folders import Pair
from rtseg.labelled.frames import LabelledFrame
from rtseg.training import batches
from rtseg.training.examples import Example
from rtseg.training.recipe import Recipe
from rtseg.views.field import Box, Circle, Field
from scenes import tissue


@pytest.fixture
def example():
    """A blue tool that comes in off centre, and a black box."""
    picture, mask = tissue(256, 256), np.zeros((256, 256), bool)
    mask[40:90, :150] = True
    picture[mask], picture[180:210, 120:220] = (20, 20, 250), 0
    return Example.of(LabelledFrame(Pair("case", None, ()), picture, mask), 64)


@pytest.mark.parametrize("layout", ["overlapping", "radii"])
def test_a_scene_as_captured_keeps_its_box_and_its_mask_in_both_views(example, layout, monkeypatch):
    monkeypatch.setattr(batches, "AS_CAPTURED", 1)
    recipe = replace(Recipe(1, 0), size=64, layout=layout)
    for picture, mask, _ in zip(*batches.Batches([example], recipe)[0], strict=True):
        is_blue, is_tool = picture[2].int() - picture[0] > 0, mask[0] > 127
        assert (is_blue & is_tool).sum() > 0.7 * (is_blue | is_tool).sum() > 0
        assert (picture.amax(0) <= 16)[~is_tool].sum() > 20


def test_a_polar_tool_is_weighted_by_its_area_whichever_way_it_is_mirrored(example, monkeypatch):
    monkeypatch.setattr(batches, "AS_CAPTURED", 1)
    off_centre = replace(example, field=Field.clipped(Box(0, 0, 256, 256), Circle(90, 60, 170)))
    _, masks, weights = batches.Batches([off_centre], replace(Recipe(1, 0), size=64))[0]
    assert len(masks[8:].unique(dim=0)) == 2
    areas = (masks * weights)[8:].sum((1, 2, 3))
    assert areas.tolist() == pytest.approx([areas[0].item()] * 8)


def test_more_polar_pictures_take_the_place_of_rectangular_ones(example):
    *_, weights = batches.Batches([example], replace(Recipe(1, 0), size=64, more_polar=3))[0]
    assert [bool((each == 1).all()) for each in weights] == [True] * 5 + [False] * 11


def test_only_the_foreign_half_of_a_batch_loses_its_red_tissue(example, monkeypatch):
    monkeypatch.setattr(batches, "AS_CAPTURED", 1)
    pictures, *_ = batches.Batches([example], Recipe(1, 0, batch=16, size=64, foreign=True))[0]
    red, green, blue = pictures.flatten(2).median(2).values.int().T
    is_red = (red > green + 10) & (red > blue + 10)
    assert is_red[batches.USUAL].all()
    assert is_red[batches.FOREIGN].sum() < 8


def test_painted_boxes_have_soft_edges_and_hide_the_tool_under_them():
    rng, layers = np.random.default_rng(0), np.full((128, 128, 4), 255, np.uint8)
    painted = np.stack([batches._blanked(layers, batches._FIELDS[0], rng) for _ in range(40)])
    level, tool = painted[..., 0], painted[..., 3]
    assert ((level > 60) & (level < 200)).any()
    assert (tool[level < 20] < 127).all()
    assert (tool == 0).any()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
@pytest.mark.filterwarnings("ignore:.*is multi-threaded:DeprecationWarning")
def test_a_worker_draws_the_same_batches_with_no_copy_of_the_frames(example, monkeypatch):
    monkeypatch.setattr(Example, "__reduce_ex__", lambda *_: pytest.fail("the frames were copied"))
    drawn = batches.Batches([example], replace(Recipe(1, 0), size=64))
    for step, (pictures, *_) in zip([3, 4], drawn.loader(range(3, 5), workers=1), strict=True):
        assert pictures.equal(drawn[step][0])
