"""The conic method with one part taken away at a time."""

import math
from functools import cache
from pathlib import Path

import numpy as np

from rtseg.evaluation.vanishing_trials import NULL_ERROR_DEG, true_ray
from rtseg.synth.sample import Sample
from rtseg.tools.baselines import by_lines
from rtseg.tools.canvas import Canvas
from rtseg.tools.conic import ConicSearch, conic_engine
from rtseg.tools.conic_inputs import bare_candidate, outline_input
from rtseg.tools.conic_model import SHIPPED
from rtseg.tools.estimates import Estimate, Ray, angle_deg, fit_estimates, normalised
from rtseg.tools.outline import trace
from rtseg.tools.silhouettes import Silhouette, find_silhouettes

CAPS_DEG = (90.0, 17.2, 4.4, 1.15)  # the published search
LATTICE_POINTS = 64
PARTS = (
    "Line fits, picked by rule (lines)",
    "Network alone, on the published lattice",
    "Line fits, picked by the network",
    "The same, then the fine search (conic)",
    "Line fits, picked in hindsight",
)
# Networks that differ in one thing, each trained for the same few steps.
CONTROLS = {
    "Trained as shipped": SHIPPED / "controls" / "short",
    "Trained without blobs": SHIPPED / "controls" / "no_blobs",
    "Trained without the conic layer": SHIPPED / "controls" / "no_conic",
}

_engine = cache(conic_engine)


def ablated_errors(sample: Sample, model: Path | None) -> dict[str, float]:
    """The error under each of PARTS and CONTROLS."""
    canvas = Canvas.whole(sample.visible)
    outline = trace(sample.mask, canvas)
    tools = find_silhouettes(outline, canvas)
    if outline is None or not tools:
        return dict.fromkeys([*PARTS, *CONTROLS], NULL_ERROR_DEG)
    tool, truth = tools[0], true_ray(sample.tools[0])

    def error(estimate: Estimate | None) -> float:
        return angle_deg(estimate.ray, truth) if estimate else NULL_ERROR_DEG

    search = ConicSearch(_engine(model), outline.levels, canvas)
    errors = [
        error(by_lines(tool, canvas)),
        angle_deg(_lattice_search(search, tool, canvas), truth),
        error(search.estimate(tool, rounds=())),
        error(search.estimate(tool)),
        min(map(error, fit_estimates(tool, canvas)), default=NULL_ERROR_DEG),
    ]
    return dict(zip(PARTS, errors, strict=True)) | {
        name: error(ConicSearch(_engine(folder), outline.levels, canvas).estimate(tool))
        for name, folder in CONTROLS.items()
    }


def _lattice_search(search: ConicSearch, tool: Silhouette, canvas: Canvas) -> Ray:
    best: Ray = (0.0, 0.0, 1.0)
    for cap_deg in CAPS_DEG:
        rays = fibonacci_cap(best, cap_deg, LATTICE_POINTS)
        odds = search.odds(outline_input(tool), [bare_candidate(ray, tool, canvas) for ray in rays])
        best = rays[int(np.sum(odds, axis=1).argmax())]
    return best


def fibonacci_cap(centre: Ray, radius_deg: float, count: int) -> list[Ray]:
    """Rays spread evenly within `radius_deg` of `centre`; the first is the centre."""
    index = np.arange(count)
    height = 1 - (1 - math.cos(math.radians(radius_deg))) * index / count
    around = np.sqrt(1 - height**2) * np.exp(1j * math.pi * (3 - math.sqrt(5)) * index)
    across = np.linalg.svd(np.array([centre]))[2][1:]
    rays = np.c_[height, around.real, around.imag] @ np.vstack([centre, across])
    return [normalised(*ray) for ray in rays.tolist()]
