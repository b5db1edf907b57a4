"""Guesses at the two sides of a tool's last segment."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import cv2

from rtseg.tools.canvas import LONGEST_SIDE
from rtseg.tools.lines import Line
from rtseg.tools.plane import as_pairs, as_places, as_point, corners, dot, unit
from rtseg.tools.segments import Segment, merit, pair_up
from rtseg.tools.silhouettes import Silhouette

MIN_LONG_SEGMENT = 28.0
MIN_COSINE = 0.45  # between a side and the tool as a whole
MIN_HULL_EDGE = 12.0


class Proposal(NamedTuple):
    """Fit the outline within `tolerance` of the segment's sides, between two places on its axis."""

    segment: Segment
    start: float  # from the segment's base
    stop: float
    tolerance: float = 1.5


def propose(tool: Silhouette) -> Iterator[Proposal]:
    """The likeliest come first, so that a caller in a hurry can stop early."""
    forwards = unit(tool.far - tool.base)
    lengthwise = [s for s in tool.chain + tool.spares if abs(dot(s.axis, forwards)) > MIN_COSINE]
    segments = [_facing(s, forwards) for s in sorted(lengthwise, key=merit, reverse=True)[:4]]
    long = [segment for segment in segments if segment.length > MIN_LONG_SEGMENT]
    yield from map(_whole, long)
    # A side may run straight on into closed jaws, or through a joint.
    yield from (Proposal(s, -5, 0.6 * s.length) for s in long[:2] if s.length > 45)
    yield from (Proposal(s, -LONGEST_SIDE, LONGEST_SIDE, 2.2 + s.width / 25) for s in segments[:1])
    yield from (Proposal(s, 0, s.length) for s in long[:3])
    is_plain = long and long[0].length > 2.5 * long[0].width and long[0].fill > 0.97
    outer = [] if is_plain else _hull_segments(tool)
    hull = (_whole(_facing(segment, forwards), 1.0) for segment in outer)
    yield from islice(hull, 2)
    yield from (_whole(segment) for segment in segments if segment not in long)
    yield from hull


def _facing(segment: Segment, forwards: complex) -> Segment:
    return segment if dot(segment.axis, forwards) >= 0 else segment.reversed()


def _whole(segment: Segment, tolerance: float = 1.5) -> Proposal:
    ends = (segment.ahead.start, segment.ahead.end, segment.back.start, segment.back.end)
    along = [dot(end - segment.base, segment.axis) for end in ends]
    return Proposal(segment, min(along), max(along), tolerance)


def _hull_segments(tool: Silhouette) -> list[Segment]:
    """Occlusion only takes away, so even a badly bitten side lies along the convex hull."""
    hull = cv2.convexHull(as_pairs(tool.points), clockwise=True)
    forwards = unit(tool.far - tool.base)
    sides = [
        line
        for line in tool.lines
        if abs(cv2.pointPolygonTest(hull, as_point((line.start + line.end) / 2), True)) < 3
    ]
    ring = corners(as_places(hull), 0.6).tolist()
    sides += [
        Line(start, end, unit(end - start), abs(end - start))
        for start, end in pairwise([*ring, ring[0]])
        if abs(end - start) >= MIN_HULL_EDGE
        and not any(abs(line.offset(start)) + abs(line.offset(end)) < 2 for line in sides)
    ]
    lengthwise = [side for side in sides if abs(dot(side.direction, forwards)) > MIN_COSINE]
    pairs = [
        pair
        for pair in pair_up(lengthwise)
        if not any({pair.ahead, pair.back} == {known.ahead, known.back} for known in tool.chain)
    ]
    return sorted(pairs, key=lambda s: -s.ahead.length * s.back.length * dot(s.axis, forwards) ** 4)
