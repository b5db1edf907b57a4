"""Straight segments of tools: two lines that face each other with tool between them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.lines import Line
from rtseg.tools.plane import cross, dot, unit

MIN_OPPOSITION = 0.2  # the cosine of the widest angle between two sides
MIN_LENGTH = 6.0
MIN_FILL = 0.45
MIN_STUB_FILL = 0.6  # of a segment that is wider than it is long
# The weights of a segment's four corners that give a grid of places inside it.
_ALONG, _ACROSS = np.linspace(0.05, 0.95, 8), np.linspace(0.12, 0.88, 5)
_PROBES = np.kron([1 - _ALONG, _ALONG], [1 - _ACROSS, _ACROSS])


@dataclass(eq=False, slots=True)
class Segment:
    """The stretch where both lines are seen. `ahead` runs from base to tip, and `back` returns."""

    ahead: Line
    back: Line
    axis: complex
    base: complex
    tip: complex
    base_width: float
    tip_width: float
    length: float
    fill: float = 1.0  # the share of its area that is tool

    @property
    def width(self) -> float:
        return (self.base_width + self.tip_width) / 2

    @property
    def corners(self) -> tuple[complex, complex, complex, complex]:
        """On `ahead` then on `back`, at the base and then at the tip."""
        base, tip = 0.5j * self.axis * self.base_width, 0.5j * self.axis * self.tip_width
        return self.base + base, self.base - base, self.tip + tip, self.tip - tip

    def reversed(self) -> Segment:
        ends = self.tip, self.base, self.tip_width, self.base_width
        return Segment(self.back, self.ahead, -self.axis, *ends, self.length, self.fill)


def between(ahead: Line, back: Line) -> Segment | None:
    """The segment with these two sides, if they face each other."""
    if (
        (ahead.direction / back.direction).real > -MIN_OPPOSITION
        or ahead.offset((back.start + back.end) / 2) > 0
        or back.offset((ahead.start + ahead.end) / 2) > 0
    ):
        return None
    axis = unit(ahead.direction - back.direction)
    start = max(dot(ahead.start, axis), dot(back.end, axis))
    stop = min(dot(ahead.end, axis), dot(back.start, axis))
    if stop - start < MIN_LENGTH:
        # Occlusions may leave the two sides staggered.
        if start - stop > min(ahead.length, back.length) / 2:
            return None
        start, stop = min(start, stop) - MIN_LENGTH / 2, max(start, stop) + MIN_LENGTH / 2
    ends = []
    for along in (start, stop):
        one, other = (
            line.start
            + line.direction * (along - dot(line.start, axis)) / dot(line.direction, axis)
            for line in (ahead, back)
        )
        ends.append(((one + other) / 2, cross(axis, one - other)))
    (base, base_width), (tip, tip_width) = ends
    if min(base_width, tip_width) < 0 or base_width + tip_width < 3:
        return None
    return Segment(ahead, back, axis, base, tip, base_width, tip_width, stop - start)


def pair_up(lines: list[Line]) -> list[Segment]:
    return [segment for pair in combinations(lines, 2) if (segment := between(*pair))]


def find_segments(lines: list[Line], levels: Floats) -> list[Segment]:
    """The best pairs of lines, each stretch of a line serving once; the best comes first."""
    pairs = pair_up(lines)
    if not pairs:
        return []
    probes = np.array([pair.corners for pair in pairs]) @ _PROBES + (0.5 + 0.5j)
    at = probes.imag.astype(int) * levels.shape[1] + probes.real.astype(int)
    for pair, fill in zip(pairs, levels.take(at, mode="clip").mean(1).tolist(), strict=True):
        pair.fill = fill / 255
    chosen: list[Segment] = []
    for pair in sorted(pairs, key=merit, reverse=True):
        least = MIN_FILL if pair.length > pair.width else MIN_STUB_FILL
        if pair.fill >= least and not any(_clash(pair, other) for other in chosen):
            chosen.append(pair)
    return chosen


def merit(segment: Segment) -> float:
    """Long, solid, slender and nearly parallel."""
    seen = min(segment.length, segment.ahead.length, segment.back.length)
    parallel = dot(segment.ahead.direction, segment.axis)
    return seen * segment.fill**3 * parallel**4 * seen / (seen + segment.width / 2)


def _clash(one: Segment, other: Segment) -> bool:
    """Whether both use the same stretch of one line."""
    for line in (one.ahead, one.back):
        if line is other.ahead or line is other.back:
            a = sorted((dot(one.base, line.direction), dot(one.tip, line.direction)))
            b = sorted((dot(other.base, line.direction), dot(other.tip, line.direction)))
            if min(a[1], b[1]) - max(a[0], b[0]) > 0.5 * min(one.length, other.length):
                return True
    return False
