"""Straight lines of an outline: strokes joined across roughness, occlusions and crossings."""

import cmath
import math
from dataclasses import dataclass, field
from operator import itemgetter

from rtseg.tools.outline import Outline, Stroke
from rtseg.tools.plane import dot, unit

TOLERANCE = 1.3
MIN_COSINE = 0.87
MIN_SEED = 5.0
MIN_LENGTH = 8.0
MAX_LINES = 20


@dataclass(eq=False, slots=True)
class Line:
    """It runs the way that the outline does."""

    start: complex
    end: complex
    direction: complex
    length: float  # of the parts that are seen
    strokes: list[Stroke] = field(default_factory=list)

    @classmethod
    def through(cls, strokes: list[Stroke]) -> Line:
        """The least-squares line."""
        count, total, squares, length = 0, 0j, 0j, 0.0
        for start, stop, first, last, sum_, sum_squares in strokes:
            count += stop - start
            total += sum_
            squares += sum_squares
            length += abs(last - first) + 1
        centre = total / count
        direction = unit(cmath.sqrt(squares / count - centre * centre))
        if dot(direction, strokes[-1].last - strokes[-1].first) < 0:
            direction = -direction
        behind, ahead = math.inf, -math.inf
        for stroke in strokes:
            behind = min(behind, ((stroke.first - centre) / direction).real)
            ahead = max(ahead, ((stroke.last - centre) / direction).real)
        return cls(
            centre + direction * behind, centre + direction * ahead, direction, length, strokes
        )

    def offset(self, place: complex) -> float:
        """How far `place` is outside the tool's side."""
        return ((place - self.start) / self.direction).imag


def find_lines(outline: Outline) -> list[Line]:
    """Grow a line from each stroke that no longer line has taken."""
    free = [Line.through([stroke]) for stroke in outline.strokes]
    lines = []
    while free:
        if (line := free.pop(0)).length < MIN_SEED:
            continue
        tolerance = TOLERANCE * outline.piece_at(line.strokes[0].start).tolerance
        alike = [other for other in free if (other.direction / line.direction).real > MIN_COSINE]
        while grown := _grown(line, alike, tolerance):
            line, taken = grown
            alike.remove(taken)
            free.remove(taken)
        if line.length >= MIN_LENGTH:
            lines.append(line)
    return sorted(lines, key=lambda line: -line.length)[:MAX_LINES]


def _grown(line: Line, others: list[Line], tolerance: float) -> tuple[Line, Line] | None:
    """`line` joined to the nearest of `others` that continues it, and that other."""
    nearby = []
    span = abs(line.end - line.start)
    for other in others:
        seen = ((other.start + other.end) / 2 - line.start) / line.direction
        reach = abs(seen.real - span / 2)
        if abs(seen.imag) < tolerance * (1 + 3 * reach / line.length):
            gap = reach - (span + other.length) / 2
            if gap < 10 + 5 * other.length:
                nearby.append((gap, other))
    for gap, other in sorted(nearby, key=itemgetter(0)):
        joined = Line.through(line.strokes + other.strokes)
        strays = [abs(joined.offset(p.start)) + abs(joined.offset(p.end)) for p in (line, other)]
        # Across a gap, a chance alignment has great leverage, so more is asked of it.
        if max(strays) / 2 < tolerance * (1 if gap < 10 else 0.75):
            return joined, other
    return None
