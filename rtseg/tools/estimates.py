"""Candidate vanishing points. They are kept as camera rays, because sides may be parallel."""

import math
from dataclasses import dataclass, replace
from itertools import islice

from rtseg.tools.canvas import Canvas
from rtseg.tools.plane import cross, unit
from rtseg.tools.proposals import propose
from rtseg.tools.segments import Segment
from rtseg.tools.sides import Side, fit_sides
from rtseg.tools.silhouettes import Silhouette

Ray = tuple[float, float, float]  # unit, and signed to point the way that the tool does

CONFIDENT_DEG = 5.0  # a confidence is the probability that the error is below this
SAME_POINT_DEG = 0.3
MAX_PROPOSALS = 14


@dataclass(eq=False, slots=True)
class Estimate:
    segment: Segment
    sides: tuple[Side, Side]
    ray: Ray
    sigma_deg: float  # the standard error that the outline's scatter about the sides implies
    shift_deg: float = 0.0  # from where the sides meet, along the surer one, away from the tool
    confidence: float = 0.0

    @classmethod
    def where_sides_meet(
        cls, segment: Segment, sides: tuple[Side, Side], canvas: Canvas
    ) -> Estimate:
        one, other = sides
        ray = _meeting(one.centre, one.direction, other, canvas)
        slopes = [math.sqrt(side.slope_variance) for side in sides]
        return cls(segment, sides, ray, _sway_deg(ray, sides, slopes, canvas))

    def odds_despite(self, end_error: float, canvas: Canvas) -> float:
        """That the point stays within CONFIDENT_DEG if each side's ends are out by about this."""
        one, other = self.sides
        ray = _meeting(one.centre, one.direction, other, canvas)
        slopes = [end_error / max(side.half_length, 1) for side in self.sides]
        return confidence_for(_sway_deg(ray, self.sides, slopes, canvas))

    def away_from(self, place: complex, canvas: Canvas) -> Ray:
        """The way that the ray moves when the point slides straight away from `place`."""
        start = ray_through(place, canvas)
        cosine = cosine_between(start, self.ray)
        return normalised(*(cosine * b - a for a, b in zip(start, self.ray, strict=True)))

    def shifted(self, degrees: float, canvas: Canvas) -> Estimate:
        """A fit is sure across the tool and unsure along it, so only that way is searched."""
        surer = min(self.sides, key=lambda side: side.slope_variance)
        ray = turned(self.ray, self.away_from(surer.centre, canvas), degrees)
        return replace(self, ray=ray, shift_deg=self.shift_deg + degrees)


def fit_estimates(tool: Silhouette, canvas: Canvas, limit: int = MAX_PROPOSALS) -> list[Estimate]:
    """The distinct points where the tool's lines meet."""
    if not (proposals := list(islice(propose(tool), limit))):
        return []
    estimates: list[Estimate] = []
    same = math.cos(math.radians(SAME_POINT_DEG))
    for proposal, sides in zip(proposals, fit_sides(proposals, tool), strict=True):
        ray = _meeting(sides[0].centre, sides[0].direction, sides[1], canvas)
        if not any(cosine_between(ray, known.ray) > same for known in estimates):
            estimates.append(Estimate.where_sides_meet(proposal.segment, sides, canvas))
    return estimates


def confidence_for(sigma_deg: float) -> float:
    """The probability that a normal error of this spread is under CONFIDENT_DEG."""
    return math.erf(CONFIDENT_DEG / (math.sqrt(2) * sigma_deg + 1e-9))


def cosine_between(one: Ray, other: Ray) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


def angle_deg(one: Ray, other: Ray) -> float:
    """Between two rays, taken as lines."""
    return math.degrees(math.acos(min(abs(cosine_between(one, other)), 1.0)))


def normalised(x: float, y: float, z: float) -> Ray:
    length = math.hypot(x, y, z)
    return (x / length, y / length, z / length) if length else (0.0, 0.0, 1.0)


def turned(ray: Ray, towards: Ray, degrees: float) -> Ray:
    """`towards` is at right angles to `ray`."""
    cosine, sine = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return normalised(*(cosine * a + sine * b for a, b in zip(ray, towards, strict=True)))


def ray_through(place: complex, canvas: Canvas) -> Ray:
    place -= canvas.principal
    return normalised(place.real, place.imag, canvas.focal)


def homogeneous(ray: Ray, canvas: Canvas) -> tuple[complex, float]:
    """The canvas place of `ray`, as (x + iy, w)."""
    w = ray[2] / canvas.focal
    return complex(ray[0], ray[1]) + canvas.principal * w, w


def heading(place: complex, ray: Ray, canvas: Canvas) -> complex:
    """The unit direction at `place` of a line that vanishes at `ray`."""
    point, w = homogeneous(ray, canvas)
    return unit(point - place * w)


def _sway_deg(ray: Ray, sides: tuple[Side, Side], slopes: list[float], canvas: Canvas) -> float:
    """How far `ray`, where the sides meet, moves when each in turn is tilted by its slope."""
    moved = (
        _meeting(side.centre, side.direction * (1 + 1j * slope), fixed, canvas)
        for side, fixed, slope in zip(sides, sides[::-1], slopes, strict=True)
    )
    return math.hypot(*(angle_deg(ray, each) for each in moved))


def _meeting(centre: complex, direction: complex, other: Side, canvas: Canvas) -> Ray:
    weight = cross(direction, other.direction)
    along = cross(other.centre - centre, other.direction)
    sign = math.copysign(1, along)
    across = ((centre - canvas.principal) * weight + direction * along) * sign
    return normalised(across.real, across.imag, weight * sign * canvas.focal)
