"""Straight lines of an outline: strokes joined across roughness, occlusions and crossings."""

import cmath

from rtseg.tools.outline import Stroke
from rtseg.tools.plane import dot, unit

TOLERANCE = 1.3
MIN_LENGTH = 8.0
MAX_LINES = 20


class Line:
    """The least-squares line through some strokes. It runs the way that the first one does."""

    __slots__ = ("centre", "direction", "end", "length", "start", "strokes")

    def __init__(self, strokes: list[Stroke]) -> None:
        self.strokes = strokes
        count, total, squares, self.length = 0, 0j, 0j, 0.0
        for stroke in strokes:
            count += stroke.stop - stroke.start
            total += stroke.sum
            squares += stroke.sum_squares
            self.length += abs(stroke.last - stroke.first) + 1
        self.centre = centre = total / count
        direction = unit(cmath.sqrt(squares / count - centre * centre))
        if dot(direction, strokes[0].last - strokes[0].first) < 0:
            direction = -direction
        self.direction = direction
        self.start = centre + direction * min(
            ((s.first - centre) / direction).real for s in strokes
        )
        self.end = centre + direction * max(((s.last - centre) / direction).real for s in strokes)

    def offset(self, place: complex) -> float:
        """How far `place` is outside the tool's side."""
        return ((place - self.centre) / self.direction).imag


def find_lines(strokes: list[Stroke]) -> list[Line]:
    """Grow a line from each stroke that no longer line has taken; `strokes` are longest first."""
    free = {stroke.start: Line([stroke]) for stroke in strokes}
    lines = []
    for stroke in strokes:
        if (line := free.pop(stroke.start, None)) is None:
            continue
        while line.length >= MIN_LENGTH / 2 and (longer := _grown(line, free)):
            line = longer
        if line.length >= MIN_LENGTH:
            lines.append(line)
    return sorted(lines, key=lambda line: -line.length)[:MAX_LINES]


def _grown(line: Line, free: dict[int, Line]) -> Line | None:
    """`line` with the nearest free stroke that continues it, which leaves `free`."""
    nearby = []
    for key, other in free.items():
        if (other.direction / line.direction).real < 0.88:
            continue
        gap = min(abs(other.start - line.end), abs(other.end - line.start))
        inside = dot(other.centre - line.start, other.centre - line.end) < 0
        reach = abs(other.centre - line.centre)
        if abs(line.offset(other.centre)) < TOLERANCE * (1 + 3 * reach / line.length) and (
            inside or gap < 10 + 5 * other.length
        ):
            nearby.append((0 if inside else gap, key, other))
    for gap, key, other in sorted(nearby, key=lambda entry: entry[0]):
        joined = Line(line.strokes + other.strokes)
        # Across a gap, a chance alignment has great leverage, so more is asked of it.
        tolerance = TOLERANCE * (1 if gap < 10 else 0.75)
        if all(
            abs(joined.offset(part.start)) + abs(joined.offset(part.end)) < 2 * tolerance
            and abs(joined.offset(part.centre)) < tolerance
            for part in (line, other)
        ):
            del free[key]
            return joined
    return None
