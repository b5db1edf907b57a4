"""Several and moving synthetic tools: counts, ids, and how steady the points hold."""

import math
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise, permutations, zip_longest
from pathlib import Path

import numpy as np

from rtseg.evaluation.angles import change_deg, median_and_tail
from rtseg.evaluation.vanishing_trials import error_deg, timed_tools
from rtseg.synth.sample import Sample
from rtseg.synth.silhouettes import SceneOptions, moving_samples, perspective_sample
from rtseg.table import Table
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


def several_tools_table(count: int, rng: np.random.Generator, model: Path | None) -> Table:
    finder = ToolFinder(conic_model=model)
    rows = []
    for name, options in SCENES.items():
        right, tip_errors = 0, []
        for _ in range(count):
            sample = perspective_sample(rng, options)
            found, _ = timed_tools(finder, sample)
            right += len(found) == len(sample.tools)
            pairs = zip(_matched(found, sample), sample.tools, strict=False)
            tip_errors += [float(np.hypot(*(true.tip - tool.tip))) for tool, true in pairs]
        rows.append([name, f"{right / count:.1%}", median_and_tail(tip_errors)])
    header = ["Scene", "Right count", "Tip error, px"]
    note = "Outlines wander by 0.5 px, and a quarter of the tools have a wrist. Median / 95th."
    return Table("Several tools", header, rows, note)


@dataclass
class Tally:
    """How one way of running the finder did on some clips."""

    tracked: bool
    errors_deg: list[float] = field(default_factory=list)
    changes_deg: list[float] = field(default_factory=list)
    cpu_ms: list[float] = field(default_factory=list)
    id_changes: int = 0

    def add(self, clip: list[Sample], finder: ToolFinder) -> None:
        frames = []
        for index, sample in enumerate(clip):
            found, cpu_ms = timed_tools(finder, sample, index / RATE if self.tracked else None)
            self.cpu_ms.append(cpu_ms)
            frames.append(_matched(found, sample))
            pairs = zip_longest(frames[-1], sample.tools)
            self.errors_deg += [error_deg(tool, true, sample) for tool, true in pairs]
        for before, after in pairwise(filter(None, frames)):
            for one, other in zip(before, after, strict=True):
                self.id_changes += one.id != other.id
                self.changes_deg += change_deg(one, other, *clip[0].mask.shape[::-1])

    def row(self) -> list[str]:
        return [
            "Tracked" if self.tracked else "Frame by frame",
            median_and_tail(self.errors_deg),
            median_and_tail(self.changes_deg),
            f"{1000 * self.id_changes / len(self.errors_deg):.1f}",
            f"{np.median(self.cpu_ms):.2f}",
        ]


def tracking_table(count: int, rng: np.random.Generator, model: Path | None) -> Table:
    tallies = Tally(tracked=False), Tally(tracked=True)
    for _ in range(math.ceil(count / 25)):
        clip = list(islice(moving_samples(rng, SCENES["Two tools"], RATE), CLIP_FRAMES))
        for tally in tallies:
            tally.add(clip, ToolFinder(conic_model=model))
    header = ["", "Error, degrees", "Change a frame", "Id changes in 1,000", "CPU ms a frame"]
    note = "Two moving tools as above, 30 frames a second. Lag would show as error. Median / 95th."
    return Table("Tracking", header, [tally.row() for tally in tallies], note)


def _matched(found: tuple[Tool, ...], sample: Sample) -> tuple[Tool, ...]:
    """The found tools in the order of the true ones; none if there are too few."""

    def misfit(order: tuple[Tool, ...]) -> float:
        pairs = zip(order, sample.tools, strict=True)
        return sum(np.hypot(*(b.tip - a.tip)) - 50 * (b.direction @ a.direction) for a, b in pairs)

    return min(permutations(found, len(sample.tools)), key=misfit, default=())
