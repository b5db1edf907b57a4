"""The synthetic sets for vanishing points, and one method's answer on one of their pictures."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rtseg.evaluation.angles import ray_of
from rtseg.synth.published import published_sample
from rtseg.synth.sample import Sample, TrueTool
from rtseg.synth.silhouettes import SceneOptions, perspective_sample
from rtseg.tools.estimates import Ray, angle_deg, normalised
from rtseg.tools.finder import ToolFinder
from rtseg.tools.tool import Tool
from rtseg.views.field import Box, Field

NULL_ERROR_DEG = 90.0

SETS: dict[str, Callable[[np.random.Generator], Sample]] = {
    "Unjointed": partial(published_sample, "unjointed"),
    "Occluded": partial(published_sample, "occluded"),
    "Jointed": partial(published_sample, "jointed"),
    "Round shaft": perspective_sample,
    "Rough shaft": partial(perspective_sample, options=SceneOptions(roughness_px=0.7)),
    "Wrist": partial(perspective_sample, options=SceneOptions(wrist_share=1.0)),
}


@dataclass(frozen=True)
class Trial:
    sample: Sample
    tool: Tool | None  # the largest one found
    error_deg: float
    cpu_ms: float


Trials = dict[str, dict[str, list[Trial]]]  # by method, then by set


def run_trial(finder: ToolFinder, sample: Sample) -> Trial:
    tools, cpu_ms = timed_tools(finder, sample)
    tool = tools[0] if tools else None
    return Trial(sample, tool, error_deg(tool, sample.tools[0], sample), cpu_ms)


def timed_tools(
    finder: ToolFinder, sample: Sample, time_s: float | None = None
) -> tuple[tuple[Tool, ...], float]:
    """The sample's tools, and the milliseconds of CPU time that finding them took."""
    height, width = sample.mask.shape
    field = Field(Box(0, 0, width, height), sample.field.circle)
    started = time.thread_time()
    tools = finder.find(sample.mask, sample.visible, field, time_s, frame_size=(width, height))
    return tools, (time.thread_time() - started) * 1000


def error_deg(tool: Tool | None, truth: TrueTool, sample: Sample) -> float:
    if tool is None or tool.vanishing_point is None:
        return NULL_ERROR_DEG
    height, width = sample.mask.shape
    return angle_deg(ray_of(tool.vanishing_point, width, height), true_ray(truth))


def true_ray(truth: TrueTool) -> Ray:
    return normalised(*truth.direction_3d.tolist())
