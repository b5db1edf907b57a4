import json
import os
import shutil
from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np
import pytest

import rtseg
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.labelled.scores import dice
from rtseg.segmentation.model import SHIPPED, Model
from scenes import tissue


@pytest.fixture(scope="module")
def picture():
    return next(rtseg.stream(rtseg.sample_video())).source.rgb()


def test_a_picture_gives_a_mask_of_its_size_and_its_two_tools(segmenter, picture):
    result = segmenter.segment(picture)
    assert (result.mask.dtype, result.mask.shape) == (bool, picture.shape[:2])
    assert (result.state, len(result.tools)) == ("ok", 2)
    assert sum(tool.area_px for tool in result.tools) == pytest.approx(result.mask.sum(), rel=0.05)


def test_nothing_is_remembered_between_calls(segmenter, picture):
    first = segmenter.segment(picture)
    segmenter.segment(picture[::-1, 100:])
    again = segmenter.segment(picture)
    assert np.array_equal(first.mask, again.mask)
    assert first.tools == again.tools


@pytest.mark.parametrize("level", [0, 16, 128, 255])
def test_a_blank_picture_holds_no_tool(segmenter, level):
    result = segmenter.segment(np.full((360, 640, 3), level, np.uint8))
    assert result.state == "no_tool"
    assert not result.mask.any()


@pytest.fixture
def shaft():
    corners = np.array([(0, 330), (70, 360), (370, 150), (350, 125), (0, 290)])
    return cv2.fillPoly(np.zeros((360, 640), np.uint8), [corners], 1).view(bool)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("colour", [(55, 40, 40), (15, 12, 12)])
def test_a_plain_dark_shaft_is_found(segmenter, shaft, colour, turns):
    picture = tissue(seed=turns)
    picture[shaft] = colour
    grainy = np.random.default_rng(turns).normal(picture, 3)  # as from a sensor
    picture = np.uint8(grainy.clip(0, 255))
    assert dice(segmenter.segment(np.rot90(picture, turns)).mask, np.rot90(shaft, turns)) > 0.85


@pytest.mark.parametrize("drape", [(60, 110, 190), (50, 140, 110)])
def test_a_shaft_is_found_over_a_drape(segmenter, shaft, drape):
    shading = tissue().mean(axis=2, keepdims=True) / tissue().mean()
    picture = np.where(shaft[..., None], 40, shading * drape)
    grainy = np.random.default_rng(0).normal(picture, 3)
    assert dice(segmenter.segment(np.uint8(grainy.clip(0, 255))).mask, shaft) > 0.85


def test_nothing_is_marked_outside_a_field_set_by_hand(picture):
    mask = rtseg.Segmenter("cpu", field="rect:0,0,640,720").segment(picture).mask
    assert mask[:, :640].any()
    assert not mask[:, 640:].any()


def test_bare_numbers_for_a_field_are_refused_with_the_forms_to_use():
    with pytest.raises(rtseg.InputError, match="circle:X,Y,RADIUS"):
        rtseg.Segmenter("cpu", field=(320, 240, 200))


@pytest.mark.parametrize("pathway", ["rect", "polar", "blend"])
def test_a_fixed_selector_always_takes_its_pathway(segmenter, picture, pathway):
    result = rtseg.Segmenter("cpu", pathway).segment(picture)
    assert result.pathway == pathway
    assert dice(result.mask, segmenter.segment(picture).mask) > 0.9


@pytest.mark.parametrize(("stated", "share"), [({"rect_share": 0.8}, 0.8), ({}, 0.5)])
def test_a_card_weights_the_blend_and_an_older_one_keeps_it_even(tmp_path, picture, stated, share):
    card = shutil.copytree(SHIPPED, tmp_path / "model") / "card.json"
    fields = json.loads(card.read_bytes())
    fields.pop("rect_share", None)
    card.write_text(json.dumps(fields | stated))
    result = rtseg.Segmenter("cpu", "blend", model=card.parent).segment(picture)
    wanted = share * result.prediction.rect + (1 - share) * result.prediction.polar
    np.testing.assert_allclose(result.probability, wanted, atol=1e-6)


@pytest.mark.parametrize("wrong", [np.zeros((9, 9)), tissue() / 255, "frame.png"])
def test_anything_but_an_rgb_array_is_refused(segmenter, wrong):
    with pytest.raises(rtseg.InputError, match="uint8"):
        segmenter.segment(wrong)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "newer rtseg"),
        ({"size": 250}, "size 250"),
        ({"rect_share": 60}, "rect_share 60"),
        (None, "not a usable"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(tmp_path, change, message):
    card = shutil.copytree(SHIPPED, tmp_path / "model") / "card.json"
    card.write_text(json.dumps(json.loads(card.read_bytes()) | change) if change else "{")
    with pytest.raises(rtseg.InputError, match=message):
        Model.load(card.parent)


def test_a_model_with_the_wrong_file_for_its_selectors_is_refused(tmp_path):
    model = Model.load()
    replace(model, selectors=model.weights).save(tmp_path)
    with pytest.raises(rtseg.InputError, match="does not hold the selectors"):
        rtseg.Segmenter(model=tmp_path)


@pytest.mark.parametrize("name", ["weights.safetensors", "selectors.safetensors"])
def test_a_copy_that_broke_off_in_a_file_of_full_length_is_refused(tmp_path, name):
    Model.load().save(tmp_path)
    size = (tmp_path / name).stat().st_size
    os.truncate(tmp_path / name, size // 2)
    os.truncate(tmp_path / name, size)
    with pytest.raises(rtseg.InputError, match=f"{name} is damaged"):
        Model.load(tmp_path)


def test_saving_a_model_spares_a_backup_made_of_links(tmp_path):
    model = Model.load()
    model.save(tmp_path / "own")
    shutil.copytree(tmp_path / "own", tmp_path / "backup", copy_function=os.link)
    replace(model, card=replace(model.card, rect_share=0.9)).save(tmp_path / "own")
    assert Model.load(tmp_path / "backup").card == model.card != Model.load(tmp_path / "own").card


def test_a_result_keeps_its_picture_when_the_buffer_is_filled_again(segmenter, picture):
    buffer = picture.copy()
    result = segmenter.segment(buffer)
    buffer[:] = 0
    assert np.array_equal(result.source.rgb(), picture)


def test_the_shipped_model_holds_on_real_frames(segmenter, real_data):
    scores = defaultdict(list)
    for frame in read_frames(find_pairs([real_data / "val"])[::3]):
        if frame.mask.any():
            group = frame.pair.video.rstrip("0123456789")
            scores[group].append(dice(segmenter.segment(frame.picture).mask, frame.mask))
    assert len(scores) == 6
    assert np.mean([np.mean(group) for group in scores.values()]) > 0.85


def test_about_its_vanishing_point_a_shaft_is_a_level_bar(segmenter, picture):
    result = segmenter.segment(picture)
    view, probability = result.polar_about(result.tools[0].vanishing_point)
    assert view.shape == (*probability.shape, 3)
    at_rim, further_in = probability[:, -8] > 0.5, probability[:, -40] > 0.5
    whole_rows = (probability[:, -40:-8] > 0.5).all(axis=1)
    assert whole_rows.sum() > 0.4 * (at_rim | further_in).sum() > 0
