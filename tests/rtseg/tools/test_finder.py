import math
import subprocess
import sys
from dataclasses import asdict
from json import dumps

import cv2
import numpy as np
import pytest

import tool_shapes as shapes
from rtseg import find_tools
from rtseg.errors import InputError
from rtseg.tools.finder import METHODS, ToolFinder
from rtseg.views.field import Box, Field

SHAFT = shapes.shaft((0, 150), (140, 110))


def wedge(width, height, apex, half_width, tip_x):
    """A tool from the left edge whose sides meet at `apex`, and which ends at `tip_x`."""
    y, x = np.ogrid[:height, :width]
    middle = 0.6 * height + (apex[1] - 0.6 * height) * x / apex[0]
    return (abs(y - middle) <= half_width * (1 - x / apex[0])) & (x <= tip_x)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("turns", range(4))
def test_a_tool_points_into_the_field_from_any_side(method, turns):
    (tool,) = find_tools(np.rot90(SHAFT.mask, turns), shapes.DISC, method)
    turn = (-1j) ** turns
    middle = complex(shapes.MIDDLE, shapes.MIDDLE)
    assert abs(complex(*tool.tip) - middle - (complex(*SHAFT.tip) - middle) * turn) < 3
    assert abs(complex(*tool.direction) - (140 - 40j) / abs(140 - 40j) * turn) < 0.08
    assert tool.area_px == pytest.approx(SHAFT.mask.sum(), rel=0.02)


@pytest.mark.parametrize(("width", "height"), [(160, 120), (854, 480), (1920, 1080), (600, 1000)])
def test_results_are_in_the_masks_own_pixels(width, height):
    apex = 0.9 * width, 0.3 * height
    mask = wedge(width, height, apex, 0.08 * width, 0.55 * width)
    (tool,) = find_tools(mask)
    assert math.dist(tool.vanishing_point, apex) < 0.012 * width
    assert tool.tip[0] == pytest.approx(0.55 * width, abs=0.012 * width)
    assert tool.area_px == pytest.approx(mask.sum(), rel=0.03)
    for base, end in tool.sides:
        assert base[0] < end[0] < tool.tip[0]


def test_a_stretched_view_of_part_of_a_frame_gives_source_pixels():
    mask, box = wedge(1500, 900, (1300, 300), 130, 800), Box(200, 100, 1700, 1000)
    view = cv2.resize(mask.astype(np.float32), (256, 256), interpolation=cv2.INTER_AREA)
    (tool,) = ToolFinder().find(
        view, np.ones((256, 256), bool), Field(box), frame_size=(1920, 1080)
    )
    assert math.dist(tool.vanishing_point, (1500, 400)) < 8
    assert math.atan2(*tool.direction[::-1]) == pytest.approx(math.atan2(-240, 1300), abs=0.01)


def test_the_tip_is_midway_between_open_jaws():
    grasper = shapes.shaft((0, 150), (130, 120), opening=0.5, jaw=16)
    (tool,) = find_tools(grasper.mask, shapes.DISC)
    assert math.dist(tool.tip, grasper.tip) < 4
    assert not grasper.mask[round(tool.tip[1]), round(tool.tip[0])]


def test_the_pieces_of_an_occluded_tool_are_one_tool():
    mask = SHAFT.mask.copy()
    mask[:, 50:80] = mask[:, 140:150] = False
    (tool,) = find_tools(mask, shapes.DISC)
    assert len(tool.outlines) == 3
    assert math.dist(tool.tip, SHAFT.tip) < 3
    assert shapes.error_deg(tool.vanishing_point, SHAFT.ray) < 2


@pytest.mark.parametrize("turns", range(4))
def test_a_shaft_that_comes_out_from_behind_tissue_keeps_its_tip_at_its_thin_end(turns):
    sliver = shapes.polygon((205, 160), (185, 114), (175, 142), (201, 162))
    shaft = shapes.polygon((186, 114), (60, 121), (60, 135), (186, 142))
    jaws = np.rot90(shapes.polygon((55, 115), (75, 115), (75, 141), (55, 141)), turns)
    (tool,) = find_tools(np.rot90(sliver | shaft, turns), shapes.DISC)
    assert jaws[round(tool.tip[1]), round(tool.tip[0])]


def test_crossing_tools_each_keep_their_own_tip_point_and_area():
    other = shapes.shaft((110, 0), (80, 185), radius=2)
    tools = find_tools(SHAFT.mask | other.mask, shapes.DISC)
    for tool, true in zip(sorted(tools, key=lambda t: t.tip[1]), [SHAFT, other], strict=True):
        assert math.dist(tool.tip, true.tip) < 4
        assert shapes.error_deg(tool.vanishing_point, true.ray) < 2
        assert tool.area_px == pytest.approx(true.mask.sum(), rel=0.1)


def test_parallel_sides_have_a_direction_but_no_point():
    mask = np.zeros((256, 256), bool)
    mask[100:120, :150] = True
    (tool,) = find_tools(mask, method="lines")
    assert (tool.vanishing_point, tool.confidence) == (None, 0)
    assert tool.direction == pytest.approx((1, 0))
    assert tool.tip == pytest.approx((149.5, 109.5), abs=0.3)


def test_the_fields_edge_is_not_a_side():
    corner = shapes.polygon((-1, -1), (150, -1), (-1, 40))
    (tool,) = find_tools(corner)
    assert tool.confidence < 0.3


def test_the_tip_of_a_shaft_along_the_fields_edge_is_at_its_jaw():
    shaft = shapes.polygon((-1, -1), (140, -1), (140, 24), (-1, 24))
    jaw = shapes.polygon((135, 8), (235, 42), (232, 52), (125, 24))
    (tool,) = find_tools(shaft | jaw)
    assert math.dist(tool.tip, (234, 47)) < 5


def test_a_networks_answer_is_trusted_less_than_a_mask_where_the_sides_are_short():
    def trust(shape):
        hard, soft = (
            ToolFinder().find(view, shapes.DISC, Field.whole(256, 256), frame_size=(256, 256))[0]
            for view in (shape.mask, shape.mask.astype(np.float32))
        )
        return soft.confidence / hard.confidence

    assert trust(shapes.shaft((0, 150), (170, 110), depths=(18, 50), radius=4)) > 0.75
    assert trust(shapes.shaft((0, 150), (70, 130), depths=(40, 50), radius=2)) < 0.6


@pytest.mark.parametrize("method", METHODS)
def test_any_mask_gives_a_few_finite_tools(method):
    rng = np.random.default_rng(0)
    sizes = [(1, 1), (2, 900), (3000, 3), (7, 7), (64, 48), (256, 256), (300, 700)]
    for height, width in sizes:
        for cell in (1, 4, 15, 40):
            noise = cv2.resize(rng.random((height // cell + 1, width // cell + 1)), (width, height))
            for level in (-1, 0.3, 0.5, 0.75, 2):
                tools = find_tools(noise > level, method=method)
                assert len(tools) <= (8 if level < 1 else 0)
                dumps([asdict(tool) for tool in tools], allow_nan=False)
                assert all(math.hypot(*tool.direction) == pytest.approx(1) for tool in tools)
                assert all(0 <= tool.confidence <= 1 for tool in tools)


def test_masks_of_other_types_mean_the_same():
    expected = find_tools(SHAFT.mask)
    for mask in (SHAFT.mask * np.uint8(255), SHAFT.mask * 0.8 + 0.1, np.asfortranarray(SHAFT.mask)):
        assert find_tools(mask) == expected


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
def test_a_soft_edge_is_cut_down_its_middle(dtype):
    soft = cv2.GaussianBlur(SHAFT.mask * np.uint8(255), (9, 9), 2)
    assert find_tools(soft.astype(dtype)) == find_tools(soft > 127) != find_tools(soft > 0)


@pytest.mark.parametrize(("black", "quality"), [(0, 15), (0, 40), (0, 70), (16, 30)])
def test_black_that_compression_has_lifted_is_still_background(black, quality):
    levels = np.where(SHAFT.mask, 255, black).astype(np.uint8)
    _, saved = cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    lossy = cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE)
    for mask in (lossy, np.pad(lossy, [(0, 40), (0, 0)])):
        assert find_tools(mask) == find_tools(mask > 127) != []


def test_black_that_webp_leaves_at_two_levels_is_still_background():
    soft = cv2.GaussianBlur(SHAFT.mask * np.uint8(255), (0, 0), 1)
    _, saved = cv2.imencode(".webp", soft, [cv2.IMWRITE_WEBP_QUALITY, 30])
    lossy = cv2.resize(cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE), None, fx=1.5, fy=1.5)
    assert find_tools(lossy) == find_tools(lossy > 127) != []


def test_video_range_black_is_background():
    assert find_tools(np.where(SHAFT.mask, 235, 16)) == find_tools(SHAFT.mask)


def test_every_class_of_a_label_picture_is_tool():
    classes = SHAFT.mask * np.where(np.arange(256) < 70, 85, 255).astype(np.uint8)
    classes[130, 70] = 64
    assert find_tools(classes) == find_tools(classes.astype(float)) == find_tools(SHAFT.mask)


def test_many_small_classes_are_not_taken_for_compression():
    classes = SHAFT.mask.astype(np.uint8)
    classes[200:210, 60:160] = np.repeat([*range(3, 12), 200], 10)
    assert find_tools(classes) == find_tools(classes > 0)


@pytest.mark.parametrize(("blur", "block"), [(20, 1), (8, 10)])
def test_the_faint_plateau_of_a_wide_blur_is_no_class(blur, block):
    shaft = cv2.line(np.zeros((540, 960), np.uint8), (0, 400), (500, 250), 255, 90)
    soft = cv2.GaussianBlur(shaft, (0, 0), blur)[::block, ::block].repeat(block, 0).repeat(block, 1)
    assert find_tools(soft) == find_tools(soft > 127) != []


def test_an_unsure_region_of_an_8_bit_probability_map_is_no_class():
    y, x = np.mgrid[:256, :256]
    unsure = 0.4 * np.exp(-((np.hypot(x - 190, y - 50) / 50) ** 3))
    probability = np.maximum(cv2.blur(SHAFT.mask.astype(float), (5, 5)), unsure)
    levels = np.rint(cv2.resize(probability, None, fx=4, fy=4) * 255).astype(np.uint8)
    assert find_tools(levels) == find_tools(levels > 127) != []


def test_a_tool_has_no_point_where_opencv_finds_no_triangle(monkeypatch):
    def give_up(_):
        raise cv2.error

    monkeypatch.setattr(cv2, "minEnclosingTriangle", give_up)
    (tool,) = find_tools(SHAFT.mask, method="triangle")
    assert tool.vanishing_point is None


def test_nothing_is_found_outside_the_field():
    assert find_tools(~shapes.DISC, shapes.DISC) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((4, 4, 3)),), r"\(height, width\)"),
        ((np.zeros((0, 4)),), r"\(height, width\)"),
        ((np.zeros((4, 4)), np.ones((5, 4))), "one shape"),
        ((np.zeros((4, 4)), None, "hough"), "conic, lines, triangle"),
    ],
)
def test_a_wrong_call_names_the_fix(arguments, message):
    with pytest.raises(InputError, match=message):
        find_tools(*arguments)


def test_a_cached_network_runs_without_torch():
    find_tools(SHAFT.mask)
    script = (
        "import sys, numpy, rtseg; mask = numpy.tri(99, 99) - numpy.tri(99, 99, -20);"
        "print(len(rtseg.find_tools(mask)), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == [
        "1",
        "False",
    ]
