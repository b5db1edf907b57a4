"""The two classical methods. Neither uses a network."""

import cv2
import numpy as np

from rtseg.tools.canvas import Canvas
from rtseg.tools.estimates import Estimate, confidence_for, fit_estimates
from rtseg.tools.lines import Line
from rtseg.tools.plane import as_pairs, as_places, corners, dot, unit
from rtseg.tools.segments import between
from rtseg.tools.sides import Side
from rtseg.tools.silhouettes import Silhouette

MIN_LATER_SEGMENT = 35.0


def by_lines(tool: Silhouette, canvas: Canvas) -> Estimate | None:
    """The fit to the last segment too long and wide to be a jaw, or else the fullest fit."""
    estimates = fit_estimates(tool, canvas)
    if not estimates:
        return None
    supports = [fit.sides[0].support * fit.sides[1].support for fit in estimates]
    # The closer fits come first, and a loose one always takes in a few more points.
    best = next(fit for fit, s in zip(estimates, supports, strict=True) if s >= 0.4 * max(supports))
    for before, after in zip(tool.chain, tool.chain[1:], strict=False):
        if after.length >= MIN_LATER_SEGMENT and after.base_width >= 0.8 * before.tip_width:
            best = next((fit for fit in estimates if fit.segment is after), best)
    return _with_confidence(best, tool)


def by_triangle(tool: Silhouette, canvas: Canvas) -> Estimate | None:
    """The corner furthest from the tool's base, of the smallest triangle that holds the tool."""
    # OpenCV's search stumbles on corners that are nearly in line, so they are dropped first.
    hull = as_places(cv2.convexHull(as_pairs(np.concatenate(tool.rims))))
    try:
        area, found = cv2.minEnclosingTriangle(as_pairs(corners(hull, 0.2)))
    except cv2.error:  # it still gives up on one hull in thousands
        return None
    if found is None or len(triangle := as_places(found).tolist()) != 3 or area < 1:
        return None
    forwards = unit(tool.far - tool.base)
    *feet, apex = sorted(triangle, key=lambda corner: dot(corner, forwards))
    middle = sum(feet) / 2
    feet.sort(key=lambda foot: ((foot - apex) / (middle - apex)).imag)
    one, other = (_side_towards(apex, foot, tool) for foot in feet)
    ahead = Line(*one.ends, one.direction, 2 * one.half_length)
    back = Line(*other.ends[::-1], -other.direction, 2 * other.half_length)
    if (segment := between(ahead, back)) is None:
        return None
    return _with_confidence(Estimate.where_sides_meet(segment, (one, other), canvas), tool)


def _side_towards(apex: complex, foot: complex, tool: Silhouette) -> Side:
    direction = unit(apex - foot)
    seen = (tool.points - foot) / direction
    start, stop = float(seen.real.min()), float(seen.real.max())
    support = np.count_nonzero(np.abs(seen.imag) < 1.5)
    centre, half_length = foot + direction * (start + stop) / 2, (stop - start) / 2
    # The triangle is pinned by the outline only along the stretch where they touch.
    return Side(centre, direction, half_length, int(support), (1 / (support + 1)) ** 2)


def _with_confidence(estimate: Estimate, tool: Silhouette) -> Estimate:
    """The fit must be close, and sides that explain little of the outline may be the wrong ones."""
    close = confidence_for(2 * estimate.sigma_deg + 0.1)
    explained = 2 * min(side.support for side in estimate.sides) / len(tool.points)
    estimate.confidence = close * min(0.5 + explained, 0.97)
    return estimate
