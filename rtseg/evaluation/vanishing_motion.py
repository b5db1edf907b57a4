"""Several tools and moving tools: counts, ids, and how steady the points hold."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice, pairwise, permutations
from pathlib import Path

import numpy as np

from rtseg.evaluation.report import Table
from rtseg.evaluation.vanishing_trials import error_deg, median_and_tail, ray_of, tools_in
from rtseg.result import Result
from rtseg.synth.sample import Sample
from rtseg.synth.silhouettes import SceneOptions, moving_samples, perspective_sample
from rtseg.tools.estimates import angle_deg
from rtseg.tools.finder import ToolFinder
from rtseg.tools.tool import Tool

RATE = 30.0
CLIP_FRAMES = 60
MIXED = SceneOptions(roughness_px=0.5, wrist_share=0.25)
SCENES = {
    "Two tools": replace(MIXED, tools=2),
    "Three tools": replace(MIXED, tools=3),
    "Two that cross": replace(MIXED, tools=2, crossing=True),
    "One, behind two lumps": replace(MIXED, occluders=2),
}
CONFIDENT = 0.5


def several_tools_table(count: int, rng: np.random.Generator, model: Path | None) -> Table:
    finder = ToolFinder(conic_model=model)
    rows = []
    for name, options in SCENES.items():
        right, tip_errors = 0, []
        for _ in range(count):
            sample = perspective_sample(rng, options)
            found = tools_in(finder, sample)
            right += len(found) == len(sample.tools)
            pairs = zip(_matched(found, sample), sample.tools, strict=False)
            tip_errors += [float(np.hypot(*(true.tip - tool.tip))) for tool, true in pairs]
        rows.append([name, f"{right / count:.1%}", median_and_tail(tip_errors)])
    header = ["Scene", "Right count", "Tip error, px"]
    note = "Outlines wander by 0.5 px, and a quarter of the tools have a wrist. Median / 95th."
    return Table("Several tools", header, rows, note)


def tracking_table(count: int, rng: np.random.Generator, model: Path | None) -> Table:
    scenes = (moving_samples(rng, SCENES["Two tools"], RATE) for _ in range(-(-count // 25)))
    errors: dict[bool, list[float]] = {False: [], True: []}
    changes: dict[bool, list[float]] = {False: [], True: []}
    switches = dict.fromkeys(errors, 0)
    for scene in scenes:
        clip = list(islice(scene, CLIP_FRAMES))
        for tracked in errors:
            finder = ToolFinder(conic_model=model)
            times = (index / RATE if tracked else None for index in range(CLIP_FRAMES))
            frames = [_matched(tools_in(finder, s, t), s) for s, t in zip(clip, times, strict=True)]
            for tools, sample in zip(frames, clip, strict=True):
                pairs = zip(tools or [None] * len(sample.tools), sample.tools, strict=True)
                errors[tracked] += [error_deg(tool, true, sample) for tool, true in pairs]
            for before, after in pairwise(filter(None, frames)):
                for one, other in zip(before, after, strict=True):
                    switches[tracked] += one.id != other.id
                    changes[tracked] += _change_deg(one, other, *clip[0].mask.shape[::-1])
    rows = [
        [
            name,
            median_and_tail(errors[on]),
            median_and_tail(changes[on]),
            f"{1000 * switches[on] / len(errors[on]):.1f}",
        ]
        for name, on in (("Frame by frame", False), ("Tracked", True))
    ]
    header = ["", "Error, degrees", "Change a frame, degrees", "Id changes in 1,000"]
    note = "Two moving tools as above, 30 frames a second. Lag would show as error. Median / 95th."
    return Table("Tracking", header, rows, note)


def steadiness_table(streams: Mapping[str, Iterable[Result]]) -> Table:
    """For real video, which has no truth. A change includes the tool's own motion."""
    rows = []
    for name, stream in streams.items():
        frames = [(r.tools, r.source.width, r.source.height) for r in stream if r.tools]
        changes = [
            change
            for (before, *_), (after, width, height) in pairwise(frames)
            for one in before
            if one.id == after[0].id
            for change in _change_deg(one, after[0], width, height)
        ]
        points = [any(tool.vanishing_point for tool in tools) for tools, *_ in frames]
        sure = [any(tool.confidence >= CONFIDENT for tool in tools) for tools, *_ in frames]
        shares = (f"{sum(flags) / max(len(frames), 1):.0%}" for flags in (points, sure))
        rows.append([name, str(len(frames)), *shares, median_and_tail(changes)])
    header = ["Video", "Frames with a tool", "With a point", "A confident one", "Change, degrees"]
    note = f"Confident is {CONFIDENT} or more. The largest tool's change a frame: median / 95th."
    return Table("Vanishing points in video", header, rows, note)


def _matched(found: tuple[Tool, ...], sample: Sample) -> tuple[Tool, ...]:
    """The found tools in the order of the true ones; none if there are too few."""

    def misfit(order: tuple[Tool, ...]) -> float:
        pairs = zip(order, sample.tools, strict=True)
        return sum(np.hypot(*(b.tip - a.tip)) - 50 * (b.direction @ a.direction) for a, b in pairs)

    return min(permutations(found, len(sample.tools)), key=misfit, default=())


def _change_deg(before: Tool, after: Tool, width: int, height: int) -> list[float]:
    """One angle, or none if either has no point."""
    if before.vanishing_point is None or after.vanishing_point is None:
        return []
    rays = (
        ray_of(point, width, height) for point in (before.vanishing_point, after.vanishing_point)
    )
    return [angle_deg(*rays)]
