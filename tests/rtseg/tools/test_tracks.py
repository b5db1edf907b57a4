import math
from itertools import pairwise

import numpy as np
import pytest

import rtseg
import tool_shapes as shapes
from rtseg.tools.finder import ToolFinder
from rtseg.views.field import Field

RATE = 30
RIGHTWARDS = shapes.polygon((60, 116), (196, 122), (196, 134), (60, 140))
LEFTWARDS, HIDDEN = RIGHTWARDS[:, ::-1].copy(), np.zeros_like(RIGHTWARDS)


def follow(masks, finder=None, start_s=0.0, tracked=True, rate=RATE):
    finder, field = finder or ToolFinder(), Field.whole(256, 256)
    times = (start_s + index / rate if tracked else None for index in range(len(masks)))
    return [
        finder.find(mask, shapes.DISC, field, time_s, frame_size=(256, 256))
        for mask, time_s in zip(masks, times, strict=True)
    ]


def test_ids_last_while_tools_cross_and_swap_sizes():
    scenes = [
        (
            shapes.shaft((0, 128), (70 + 3 * step, 120)),
            shapes.shaft((128, 0), (120, 190 - 3 * step)),
        )
        for step in range(40)
    ]
    frames = follow([one.mask | other.mask for one, other in scenes])
    ids = {(tool.id, tool.direction[0] > 0.7) for tools in frames for tool in tools}
    assert ids == {(1, False), (2, True)}
    assert (frames[0][0].id, frames[-1][0].id) == (1, 2)


def test_an_id_outlasts_a_brief_occlusion_but_not_a_long_one():
    mask = shapes.shaft((0, 128), (140, 120)).mask
    frames = follow([mask, *[HIDDEN] * 15, mask, *[HIDDEN] * 45, mask])
    assert [tools[0].id for tools in frames if tools] == [1, 1, 2]


def test_a_tool_from_elsewhere_gets_a_new_id():
    masks = [shapes.shaft((0, 128), (110, 120)).mask, shapes.shaft((255, 128), (150, 120)).mask]
    assert [tools[0].id for tools in follow(masks)] == [1, 2]


def test_a_near_tool_keeps_its_id_when_its_ends_change_beyond_recognition():
    tool = shapes.polygon((0, 90), (190, 110), (190, 150), (0, 220)) & shapes.DISC
    with_tissue = (
        tool | shapes.polygon((120, 140), (170, 140), (150, 256), (90, 256))
    ) & shapes.DISC
    stub = shapes.polygon((0, 90), (110, 60), (120, 190), (0, 220)) & shapes.DISC
    assert {tools[0].id for tools in follow([tool, with_tissue, stub, tool])} == {1}


def test_filtering_steadies_the_point_of_a_rough_still_tool():
    rng, tool = np.random.default_rng(0), shapes.shaft((0, 150), (150, 110))
    masks = [shapes.roughened(tool.mask, rng) for _ in range(60)]

    def mean_error(tracked):
        frames = follow(masks, tracked=tracked)[10:]
        return np.mean([shapes.error_deg(tools[0].vanishing_point, tool.ray) for tools in frames])

    assert mean_error(True) < 0.7 * mean_error(False)


def test_a_fast_tool_is_followed_within_half_a_frame():
    tools = [
        shapes.shaft((0, 128), (120 + 2 * step, 60 + 5 * step), depths=(22, 28 + 1.5 * step))
        for step in range(25)
    ]
    frames = follow([tool.mask for tool in tools])
    alone = follow([tool.mask for tool in tools], tracked=False)
    errors = [
        shapes.error_deg(f[0].vanishing_point, t.ray) for f, t in zip(frames, tools, strict=True)
    ]
    step_deg = math.degrees(math.acos(tools[12].ray @ tools[13].ray))
    assert np.median(errors) < step_deg / 2
    assert max(math.dist(a[0].tip, b[0].tip) for a, b in zip(frames, alone, strict=True)) < 0.5


def test_a_reset_or_a_step_back_in_time_forgets_tracks():
    one, other = (shapes.shaft((0, 128), (140, 120), depths=(25, far)).mask for far in (45, 52))
    (fresh,) = follow([other])
    finder = ToolFinder()
    follow([one] * 5, finder, start_s=10)
    assert follow([other], finder, start_s=2)[0][0].vanishing_point == fresh[0].vanishing_point
    follow([one] * 5, finder, start_s=10)
    finder.reset()
    assert follow([other], finder, start_s=10.2) == [fresh]


def test_a_tool_that_seems_to_turn_round_is_believed_only_if_it_stays_so():
    masks = [RIGHTWARDS] * 20 + [LEFTWARDS] * 5 + [RIGHTWARDS] * 10 + [LEFTWARDS] * 20
    assert follow([LEFTWARDS], tracked=False)[0][0].tip[0] < 70
    tools = [tool for (tool,) in follow(masks)]
    assert {tool.id for tool in tools} == {1}
    assert all(tool.tip[0] > 190 for tool in tools[:35])
    assert all(tool.tip[0] < 70 for tool in tools[-5:])
    assert all((tool.tip[0] > 128) == (tool.direction[0] > 0) for tool in tools)


def test_a_shaft_that_enters_the_field_settles_which_end_is_the_tip():
    whole = shapes.shaft((0, 128), (190, 128)).mask
    afloat = whole & (np.arange(256) >= 100)
    tips_x = [tools[0].tip[0] for tools in follow([afloat] * 15 + [whole] + [afloat] * 5)]
    assert max(tips_x[:15]) < 128
    assert min(tips_x[15:]) > 200


def test_time_out_of_sight_does_not_count_towards_turning_round():
    frames = follow([RIGHTWARDS] * 15 + [HIDDEN] * 15 + [LEFTWARDS] * 2 + [RIGHTWARDS])
    assert all(tool.tip[0] > 190 for (tool,) in frames[30:])


def test_a_track_that_starts_backwards_gives_way_to_most_frames():
    frames = follow([LEFTWARDS] * 3 + [RIGHTWARDS, RIGHTWARDS, LEFTWARDS] * 8)
    assert all(tool.tip[0] > 190 for (tool,) in frames[-10:])


@pytest.mark.parametrize(
    "seen", ["RRLRRRR", "RLR" * 5, "RL" * 5, "R" * 15 + ("." * 12 + "R") + "." * 12 + "LRRR"]
)
def test_one_contrary_frame_never_turns_a_tool(seen):
    frames = follow([{"R": RIGHTWARDS, "L": LEFTWARDS, ".": HIDDEN}[each] for each in seen])
    assert min(tool.tip[0] for tools in frames for tool in tools) > 190


@pytest.mark.parametrize("rate", [1, 2, 5, 25, 60])
def test_a_true_turn_is_believed_within_the_stated_time_at_any_rate(rate):
    frames = follow([RIGHTWARDS] * 30 + [LEFTWARDS] * 30, rate=rate)
    assert sum(tool.tip[0] > 128 for (tool,) in frames[30:]) <= 0.4 * rate


def test_the_tip_does_not_hop_between_two_jaws_and_one():
    results = rtseg.stream(rtseg.sample_video(), max_frames=66)
    tips = [min(tool.tip for tool in result.tools) for result in results]
    assert sum(math.dist(*pair) > 25 for pair in pairwise(tips)) <= 1


def test_smoothing_a_point_near_the_tool_does_not_swing_its_direction():
    results = rtseg.stream(rtseg.sample_video(), vp="triangle", max_frames=118)
    directions = [{tool.id: tool.direction for tool in result.tools} for result in results]
    assert min(np.dot(a[id_], b[id_]) for a, b in pairwise(directions) for id_ in a) > 0
