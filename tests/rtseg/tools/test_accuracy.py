"""The targets, on shapes that the network's training never drew."""

import numpy as np
import pytest

import tool_shapes as shapes
from rtseg import find_tools
from rtseg.synth.published import published_sample
from rtseg.synth.silhouettes import perspective_sample

COUNT = 200


def error_deg(mask, visible, ray, method="conic"):
    tools = find_tools(mask, visible, method)
    return shapes.error_deg(tools[0].vanishing_point if tools else None, ray)


@pytest.mark.parametrize(
    ("generate", "median_deg", "tail_deg"),
    [
        (shapes.flat_tool, 0.5, 1.5),
        (shapes.drawn_tool, 0.5, 1.5),
        (shapes.occluded_tool, 1, 6),
        (shapes.jointed_tool, 3, 12),
        (shapes.random_shaft, 1, 4),
    ],
)
@pytest.mark.parametrize("visible", [shapes.DISC, None], ids=["disc given", "disc unknown"])
def test_meets_the_targets_on_separate_shapes(generate, median_deg, tail_deg, visible):
    rng = np.random.default_rng(101)
    tools = [generate(rng) for _ in range(COUNT)]
    errors = [error_deg(tool.mask, visible, tool.ray) for tool in tools]
    assert np.median(errors) <= median_deg
    assert np.percentile(errors, 95) <= tail_deg


@pytest.mark.parametrize(
    ("name", "median_deg", "tail_deg"),
    [("unjointed", 0.5, 1.5), ("occluded", 1, 6), ("jointed", 3, 12), (None, 1, 4)],
)
def test_meets_the_targets_on_the_synthetic_sets(name, median_deg, tail_deg):
    rng = np.random.default_rng(102)
    count = 3 * COUNT if name == "occluded" else COUNT  # its tail is long, and needs more
    samples = (
        published_sample(name, rng) if name else perspective_sample(rng) for _ in range(count)
    )
    errors = [error_deg(s.mask, s.visible, s.tools[0].direction_3d) for s in samples]
    assert np.median(errors) <= median_deg
    assert np.percentile(errors, 95) <= tail_deg


@pytest.mark.parametrize(("method", "median_deg"), [("lines", 0.5), ("triangle", 5)])
def test_the_baselines_solve_plain_tools(method, median_deg):
    rng = np.random.default_rng(103)
    tools = [shapes.flat_tool(rng) for _ in range(40)]
    assert np.median([error_deg(t.mask, t.visible, t.ray, method) for t in tools]) < median_deg


@pytest.mark.parametrize("count", [2, 3])
def test_counts_tools_that_touch_and_cross(count):
    rng = np.random.default_rng(104)
    scenes = (shapes.several_shafts(rng, count) for _ in range(COUNT))
    masks = (np.any([tool.mask for tool in scene], axis=0) for scene in scenes)
    assert np.mean([len(find_tools(mask, shapes.DISC)) == count for mask in masks]) >= 0.95


def test_confidence_is_near_the_share_of_points_within_five_degrees():
    rng = np.random.default_rng(105)
    found = []
    for _ in range(COUNT):
        tool = shapes.random_shaft(rng)
        best = find_tools(shapes.roughened(tool.mask, rng, rng.uniform(0, 1.2)), shapes.DISC)[0]
        found.append((best.confidence, shapes.error_deg(best.vanishing_point, tool.ray) < 5))
    doubtful, sure = (np.mean(half, axis=0) for half in np.array_split(sorted(found), 2))
    assert sure[1] > doubtful[1] + 0.15
    assert sure[0] == pytest.approx(sure[1], abs=0.1)
    assert doubtful[0] == pytest.approx(doubtful[1], abs=0.15)
