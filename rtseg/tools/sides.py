"""The two sides of a segment, fitted closely, and the point where they meet."""

import cmath
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.canvas import Canvas
from rtseg.tools.lines import Line
from rtseg.tools.plane import cross, dot, unit

CORRELATION = 10.0  # outline points this close together err together


class Side(NamedTuple):
    centre: complex
    direction: complex  # towards the tip
    start: float  # along `direction`, from `centre`
    stop: float
    slope_variance: float


@dataclass
class Estimate:
    """`ray` is the camera ray of the vanishing point, signed to point the way the tool does."""

    sides: tuple[Side, Side]
    ray: Floats
    sigma_deg: float
    confidence: float


def fit_side(points: Floats, towards: complex) -> Side:
    """Least squares, twice more without the points that stray: a corner, or a blob's rim."""
    kept = points
    for last in (False, False, True):
        centre = complex(kept.sum()) / len(kept)
        centred = kept - centre
        direction = unit(cmath.sqrt(centred @ centred))
        direction *= math.copysign(1, dot(direction, towards))
        seen = centred / direction
        variance = float(seen.imag @ seen.imag) / len(kept)
        if not last:
            kept = kept[np.abs(seen.imag) <= 2.2 * math.sqrt(variance) + 0.05]
    spread = float(seen.real @ seen.real) + 1e-6
    slope_variance = (variance + 0.003) * CORRELATION / spread
    return Side(centre, direction, float(seen.real.min()), float(seen.real.max()), slope_variance)


def points_of(line: Line, outline_points: Floats) -> Floats:
    return np.concatenate([outline_points[s.start + 1 : s.stop] for s in line.strokes])


def meet(one: Side, other: Side, canvas: Canvas) -> Estimate:
    ray = _ray(one, other, canvas)
    variance = 0.0
    for moved, fixed in ((one, other), (other, one)):
        turned = moved._replace(
            direction=moved.direction * (1 + 1j * math.sqrt(moved.slope_variance))
        )
        variance += angle_deg(ray, _ray(turned, fixed, canvas)) ** 2
    sigma_deg = math.sqrt(variance)
    return Estimate((one, other), ray, sigma_deg, math.erf(3 / (sigma_deg + 0.1) / math.sqrt(2)))


def angle_deg(one: Floats, other: Floats) -> float:
    """Between two unit rays, taken as lines."""
    return math.degrees(math.acos(min(abs(float(one @ other)), 1.0)))


def _ray(one: Side, other: Side, canvas: Canvas) -> Floats:
    weight = cross(one.direction, other.direction)
    along = cross(other.centre - one.centre, other.direction)
    across = (one.centre - canvas.principal) * weight + one.direction * along
    depth = weight * canvas.focal
    scale = math.copysign(math.hypot(abs(across), depth) or 1.0, along)
    return np.array([across.real / scale, across.imag / scale, depth / scale])
