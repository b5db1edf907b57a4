from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest

from rtseg.overlay import OverlayStyle, draw_overlay, tool_colour
from rtseg.overlay.draw import PALETTE, WARNING
from rtseg.result import Result
from rtseg.tools.tool import Tool
from rtseg.video.frame import Frame
from rtseg.views.field import Box, Field

TISSUE = (150, 40, 40)
TOOL = Tool(
    id=1,
    area_px=32000,
    tip=(400.0, 270.0),
    direction=(1.0, 0.0),
    vanishing_point=(600.0, 270.0),
    confidence=0.9,
    sides=(((0.0, 210.0), (400.0, 250.0)), ((0.0, 330.0), (400.0, 290.0))),
    outlines=(((0.0, 210.0), (400.0, 250.0), (400.0, 290.0), (0.0, 330.0)),),
)
NOTHING = OverlayStyle(False, False, False, False, False)


def drawn(*tools, layer=None, size=(960, 540), box=None, signal=True, opacity=0.5):
    frame = Frame.from_rgb(np.full((540, 960, 3), TISSUE, np.uint8))
    result = Result(frame, Field.whole(960, 540), object() if signal else None, tools=tools)
    style = replace(NOTHING, **{layer: True}, opacity=opacity) if layer else OverlayStyle()
    picture = np.full((*size[::-1], 3), TISSUE, np.uint8)
    draw_overlay(picture, result, style, box)
    return picture


def changed(picture):
    """The (x, y) of each pixel that was drawn on."""
    return np.argwhere((picture != TISSUE).any(-1))[:, ::-1]


def test_a_frame_with_no_tool_is_untouched():
    assert len(changed(drawn())) == 0


@pytest.mark.parametrize("opacity", [0, 0.3, 1])
def test_the_mask_is_tinted_all_over_and_nowhere_else(opacity):
    picture = drawn(TOOL, layer="masks", opacity=opacity)
    shape = cv2.fillPoly(np.zeros((540, 960), np.uint8), np.int32(TOOL.outlines), 1)
    margin = np.ones((7, 7), np.uint8)
    expected = np.array(TISSUE) * (1 - opacity) + np.array(tool_colour(1)) * opacity
    inner = cv2.erode(shape, margin, borderValue=0) > 0
    assert np.abs(picture[inner] - expected).max() <= 1
    assert (picture[cv2.dilate(shape, margin) == 0] == TISSUE).all()


@pytest.mark.parametrize("scale", [0.25, 1, 4])
def test_the_tip_is_marked_in_place_at_any_scale(scale):
    marks = changed(drawn(TOOL, layer="tips", size=(int(960 * scale), int(540 * scale))))
    assert np.allclose(marks.mean(0), (np.array(TOOL.tip) + 0.5) * scale - 0.5, atol=0.7)
    assert 8 * scale < np.ptp(marks[:, 0]) < 12 * scale + 8


def test_a_part_of_the_frame_is_drawn_enlarged():
    marks = changed(drawn(TOOL, layer="tips", box=Box(300, 200, 780, 470)))
    assert np.allclose(marks.mean(0), (200.5, 140.5), atol=0.7)


def test_a_confident_point_is_filled_and_led_to_and_a_weak_one_is_not():
    sure = drawn(TOOL, layer="vanishing_points")
    weak = drawn(replace(TOOL, confidence=0.1), layer="vanishing_points")
    assert tuple(sure[270, 600]) == tool_colour(1)
    assert tuple(weak[270, 600]) == TISSUE
    assert changed(sure)[:, 0].min() < 420
    assert np.abs(changed(weak) - (600, 270)).max() < 14


@pytest.mark.parametrize(
    ("point", "edge"),
    [((1e15, 270), (945, 270)), ((400, -900), (400, 15)), ((-600, 1270), (145, 525))],
)
def test_a_point_outside_becomes_an_arrow_at_the_edge(point, edge):
    marks = changed(drawn(replace(TOOL, vanishing_point=point, sides=()), layer="vanishing_points"))
    assert np.allclose(marks.mean(0), edge, atol=9)


def test_ids_are_written_out_and_stay_in_the_picture():
    cornered = replace(TOOL, tip=(2.0, 2.0))
    one, five = (drawn(replace(cornered, id=number), layer="ids") for number in (1, 5))
    assert tool_colour(1) == tool_colour(5)
    assert len(changed(one)) > 400
    assert not np.array_equal(one, five)


@pytest.mark.parametrize("size", [(2, 2), (3, 500), (500, 3)])
def test_a_sliver_of_a_picture_is_still_drawn_on(size):
    assert len(changed(drawn(TOOL, replace(TOOL, vanishing_point=(5e3, 0)), size=size))) > 0


def test_no_signal_dims_the_picture_under_a_large_sign():
    picture = drawn(signal=False)
    assert picture[0, 0].max() < 50
    assert (picture == WARNING).all(-1).mean() > 0.02


@pytest.mark.parametrize(
    "red_and_green_become",  # Viénot, Brettel and Mollon's dichromats, in linear RGB
    [(0.11238, 0.88762), (0.29275, 0.70725)],
    ids=["protanopia", "deuteranopia"],
)
def test_colours_stay_apart_for_the_colour_blind(red_and_green_become):
    linear = (np.array([*PALETTE, TISSUE]) / 255) ** 2.2
    linear[:, :2] = linear[:, :2] @ np.array(red_and_green_become)[:, None]
    lab = cv2.cvtColor(linear[None].astype(np.float32), cv2.COLOR_LRGB2Lab)[0]
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > 25


def test_an_id_stays_on_its_tool_and_goes_when_the_tool_is_out_of_view():
    wrong_way = replace(TOOL, direction=(-1.0, 0.0))
    assert changed(drawn(wrong_way, layer="ids")).mean(0)[0] == pytest.approx(400, abs=2)
    assert len(changed(drawn(TOOL, layer="ids", box=Box(480, 0, 960, 270)))) == 0


def test_an_id_rests_between_open_jaws():
    jaws = ((0, 240), (400, 150), (250, 270), (400, 390), (0, 300))
    marks = changed(drawn(replace(TOOL, outlines=(jaws,)), layer="ids"))
    assert np.allclose(marks.mean(0), changed(drawn(TOOL, layer="ids")).mean(0))


def test_it_draws_through_a_reversed_view_of_a_bgr_picture():
    frame = Frame.from_rgb(np.full((540, 960, 3), TISSUE, np.uint8))
    bgr = frame.rgb()[..., ::-1].copy()
    draw_overlay(bgr[..., ::-1], Result(frame, Field.whole(960, 540), object(), tools=(TOOL,)))
    assert (bgr[..., ::-1] == drawn(TOOL)).all()
