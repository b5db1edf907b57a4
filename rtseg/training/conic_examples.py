"""Training examples for the conic network: the finder's own candidates, with their true errors."""

from typing import NamedTuple

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.synth.camera import Camera
from rtseg.synth.sample import Sample
from rtseg.tools.canvas import Canvas
from rtseg.tools.conic_inputs import bare_candidate, candidate_input, outline_input
from rtseg.tools.estimates import Ray, angle_deg, fit_estimates, normalised
from rtseg.tools.outline import trace
from rtseg.tools.silhouettes import Silhouette, find_silhouettes

FITS, SHIFTS, BARE = 6, 12, 6  # the kinds of candidate that an example holds, in this order


class Example(NamedTuple):
    mask_bits: Floats  # the canvas, eight pixels to a byte
    outline: Floats
    candidates: Floats
    errors_deg: Floats


def make_example(sample: Sample, rng: np.random.Generator) -> Example | None:
    """For the sample's first tool; None if it is hidden, or shows no two sides."""
    height, width = sample.mask.shape
    canvas = Canvas.whole(sample.visible)
    outline = trace(sample.mask, canvas)
    tools = find_silhouettes(outline, canvas)
    if outline is None or not tools:
        return None
    own = cv2.dilate(canvas.draw(sample.tools[0].mask), np.ones((3, 3)))
    tool = max(tools, key=lambda tool: _points_on(tool, own))
    fits = fit_estimates(tool, canvas)
    if not fits or _points_on(tool, own) < len(tool.points) / 3:
        return None
    truth = normalised(
        *np.linalg.solve(Camera(width, height).matrix, sample.tools[0].vanishing_point).tolist()
    )

    # The search starts from a fit that is good, but not always the best.
    errors = np.array([angle_deg(fit.ray, truth) for fit in fits])
    doubted = (errors + 2) * rng.lognormal(0, 0.6, (SHIFTS, len(fits)))
    shifts = np.sinh(rng.uniform(0.4, 3.8, SHIFTS)) * rng.choice([-1, 1], SHIFTS)
    estimates = [fits[index] for index in np.resize(rng.permutation(len(fits)), FITS)]
    estimates += [
        fits[row.argmin()].shifted(shift, canvas)
        for row, shift in zip(doubted, shifts.tolist(), strict=True)
    ]
    scatter = rng.normal(0, 1, (BARE, 3)) * np.exp(rng.uniform(-4.5, 0.5, (BARE, 1)))
    bare: list[Ray] = [normalised(*ray) for ray in (scatter + truth).tolist()]

    candidates = [candidate_input(estimate, tool, canvas) for estimate in estimates]
    candidates += [bare_candidate(ray, tool, canvas) for ray in bare]
    rays = [estimate.ray for estimate in estimates] + bare
    return Example(
        np.packbits(outline.levels > 127, axis=1),
        outline_input(tool),
        np.array(candidates, np.float32),
        np.array([angle_deg(ray, truth) for ray in rays], np.float32),
    )


def _points_on(tool: Silhouette, levels: Floats) -> int:
    return int(np.count_nonzero(levels[tool.points.imag.astype(int), tool.points.real.astype(int)]))
