from itertools import islice

import cv2
import numpy as np
import pytest

from rtseg.synth.camera import Camera, unit
from rtseg.synth.instrument import Instrument, Motion
from rtseg.synth.published import published_sample
from rtseg.synth.silhouettes import (
    SceneOptions,
    moving_samples,
    nearest_instrument,
    perspective_sample,
)

rng = np.random.default_rng


def degrees_between(camera, first, second):
    rays = unit(np.linalg.solve(camera.matrix, np.transpose([first, second])).T)
    return np.degrees(np.arccos(min(abs(rays[0] @ rays[1]), 1)))


def meeting_of_sides(mask, direction, span):
    """Where lines through the two edges of `mask` meet, fitted over `span` along `direction`."""
    points = np.argwhere(mask)[:, ::-1].astype(float)
    normal = np.array([-direction[1], direction[0]])
    along, across = points @ direction, points @ normal
    lines = []
    for outermost in (np.argmin, np.argmax):
        slices = [np.flatnonzero(abs(along - at) < 1.5) for at in np.linspace(*span, 30)]
        edge = points[[each[outermost(across[each])] for each in slices]]
        dx, dy, x, y = cv2.fitLine(edge, cv2.DIST_L2, 0, 0.01, 0.01).ravel().astype(float)
        lines.append(np.cross([x, y, 1], [dx, dy, 0]))
    return np.cross(*lines)


def test_a_published_tools_drawn_sides_meet_at_its_true_point():
    errors = []
    for seed in range(20):
        (tool,) = published_sample("unjointed", rng(seed)).tools
        tip = tool.tip @ tool.direction
        found = meeting_of_sides(tool.mask, tool.direction, (tip - 52, tip - 28))
        errors.append(degrees_between(Camera(), found, tool.vanishing_point))
    assert np.median(errors) < 1.5


@pytest.mark.parametrize("bend", [0.0, 0.6, -0.6])
def test_the_last_segments_drawn_sides_meet_at_the_true_point(bend):
    camera = Camera(2048, 1280)
    instrument = Instrument(np.array([-40, 9, 8.0]), np.array([-10, 2, 30.0]), link=22, bend=bend)
    tool = instrument.truth(camera, nearest_instrument([instrument], camera) > 0)
    start, tip = camera.project(instrument.joint) @ tool.direction, tool.tip @ tool.direction
    found = meeting_of_sides(tool.mask, tool.direction, (start + 110, tip - 70))
    assert degrees_between(camera, found, tool.vanishing_point) < 0.7


@pytest.mark.parametrize("name", ["unjointed", "jointed"])
def test_published_tools_start_in_the_lower_half_and_end_at_their_tip(name):
    for seed in range(20):
        sample = published_sample(name, rng(seed))
        (tool,) = sample.tools
        points = np.argwhere(sample.mask)[:, ::-1]
        near_rim = np.hypot(*(points - 127.5).T) > 120
        assert (points[near_rim, 1] > 125).any()
        assert np.hypot(*(points - tool.tip).T).min() < 2 or np.hypot(*(tool.tip - 127.5)) > 127
        assert not (sample.mask & ~sample.visible).any()


def test_blobs_only_take_away_from_the_same_tool():
    whole, occluded = (published_sample(name, rng(4)) for name in ("unjointed", "occluded"))
    assert not (occluded.mask & ~whole.mask).any()
    assert occluded.mask.sum() < whole.mask.sum()
    assert np.array_equal(occluded.tools[0].vanishing_point, whole.tools[0].vanishing_point)


def test_tools_point_every_way_and_towards_their_vanishing_points():
    tools = [perspective_sample(rng(seed)).tools[0] for seed in range(40)]
    assert len({tuple(tool.direction > 0) for tool in tools}) == 4
    for tool in tools:
        onward = tool.vanishing_point[:2] - tool.vanishing_point[2] * tool.tip
        assert unit(onward) @ tool.direction > 0.98


def test_each_tool_pixel_has_one_owner():
    options = SceneOptions(tools=3, wrist_share=0.5, roughness_px=1, occluders=2)
    for seed in range(10):
        sample = perspective_sample(rng(seed), options)
        assert np.array_equal(sum(tool.mask.astype(int) for tool in sample.tools), sample.mask)


def test_crossing_tools_make_one_blob():
    for seed in range(10):
        sample = perspective_sample(rng(seed), SceneOptions(tools=2, crossing=True))
        assert cv2.connectedComponents(sample.mask.view(np.uint8))[0] == 2


def test_roughness_moves_the_outline_and_not_the_tool():
    smooth, rough = (perspective_sample(rng(2), SceneOptions(roughness_px=px)) for px in (0, 1))
    assert 0.01 < (smooth.mask ^ rough.mask).sum() / smooth.mask.sum() < 0.2


def test_moving_tools_move_smoothly():
    tips = [sample.tools[0].tip for sample in islice(moving_samples(rng(1)), 60)]
    assert np.hypot(*np.diff(tips, axis=0).T).max() < 3
    assert np.ptp(tips, axis=0).max() > 10


def test_a_motion_repeats_and_pivots_about_the_port():
    rest = Instrument(np.array([-40, 9, 8.0]), np.array([0, 0, 40.0]))
    motion = Motion.random(rng(0), rest)
    assert np.allclose(motion.at(1.3).joint, motion.at(0.3).joint)
    shaft = motion.at(0.3).segments()[0]
    assert not np.allclose(shaft.end, rest.joint)
    assert np.allclose(np.cross(shaft.axis, rest.port - shaft.start), 0)
