"""Segments joined end to end, from a tool's base towards its tip."""

from collections.abc import Iterator
from itertools import combinations
from operator import itemgetter

from rtseg.tools.canvas import Canvas
from rtseg.tools.plane import dot, unit
from rtseg.tools.segments import Segment

Chain = list[Segment]

ENTRY_CLEARANCE = 10.0  # a segment that ends this near the field's edge enters the picture there
AFLOAT_CLEARANCE = 20.0  # any nearer, and a shaft with one side in view may lead to the edge
MAX_GAP = 60.0
MIN_TURN_COSINE = 0.35


def find_chains(segments: list[Segment], canvas: Canvas) -> list[Chain]:
    """Make the likeliest joints first. Two chains that both enter the field are two tools."""
    turned = {segment: segment.reversed() for segment in segments}
    turned |= {after: before for before, after in turned.items()}
    chains = [[way] for way in turned]  # each is listed both ways round
    for _, before, after in sorted(_joints(segments, turned), key=itemgetter(0)):
        first = next((chain for chain in chains if chain[-1] is before), None)
        second = next((chain for chain in chains if chain[0] is after), None)
        if first is None or second is None or first is second or turned[after] in first:
            continue
        both_enter = enters(first[0], canvas) and enters(turned[second[-1]], canvas)
        if both_enter and not _is_flush(before, after):
            continue
        if enters(after, canvas) and enters(turned[before], canvas):  # they meet at the edge
            continue
        joined = first + second
        back = [turned[segment] for segment in reversed(joined)]
        chains = [c for c in chains if c[0] not in joined and c[0] not in back] + [joined, back]
    oriented: list[Chain] = []
    for chain in sorted(chains, key=lambda chain: -_baseness(chain, canvas)):
        if not any(turned[chain[0]] in other for other in oriented):
            oriented.append(chain)
    return oriented


def length_of(chain: Chain) -> float:
    return sum(segment.length for segment in chain)


def enters(segment: Segment, canvas: Canvas) -> bool:
    """A tip may reach the field's edge too, but a tool narrows towards its tip."""
    widens = (
        segment.tip_width > 1.35 * segment.base_width and segment.length > 2 * segment.tip_width
    )
    return not widens and _clearance(segment, canvas) < ENTRY_CLEARANCE


def _clearance(segment: Segment, canvas: Canvas) -> float:
    """Of the base's corners, or of a side that runs on a little behind them."""
    reach = min(20 + segment.base_width, 2 * segment.length)
    ends = [
        end for end in (segment.ahead.start, segment.back.end) if abs(end - segment.base) < reach
    ]
    return min(map(canvas.clearance_at, [*segment.corners[:2], *ends]))


def _baseness(chain: Chain, canvas: Canvas) -> float:
    """A tool's base is its wider end, and its axis soon leaves the field behind it."""
    first, clearance = chain[0], _clearance(chain[0], canvas)
    if min(clearance, _clearance(chain[-1].reversed(), canvas)) < AFLOAT_CLEARANCE:
        return 2.5 * first.base_width - clearance - _run_to_edge(first.base, first.axis, canvas) / 2
    # Tissue hides the base, and the segment there may be a scrap: so judge by the whole chain.
    axis = unit(chain[-1].tip - first.base)
    return 4 * _width_of_first_half(chain) - _run_to_edge(first.base, axis, canvas)


def _run_to_edge(base: complex, axis: complex, canvas: Canvas) -> float:
    run = 0.0
    for _ in range(4):
        run += canvas.clearance_at(base - run * axis)
    return run


def _width_of_first_half(chain: Chain) -> float:
    left = half = length_of(chain) / 2
    area = 0.0
    for segment in chain:
        length = min(segment.length, left)
        taper = (segment.tip_width - segment.base_width) / segment.length
        area += length * (segment.base_width + taper * length / 2)
        left -= length
    return area / half


def _joints(
    segments: list[Segment], turned: dict[Segment, Segment]
) -> Iterator[tuple[float, Segment, Segment]]:
    """Each possible joint: its cost, and the two segments facing the same way, in order."""
    for one, other in combinations(segments, 2):
        if dot(one.axis, other.axis) < 0:
            other = turned[other]
        if dot(other.base + other.tip - one.base - one.tip, one.axis + other.axis) < 0:
            one, other = other, one
        if (cost := _joint_cost(one, other)) is not None:
            yield cost, one, other


def _is_flush(before: Segment, after: Segment) -> bool:
    """One tool may cross the whole field; two that meet tip to tip leave a step or a neck."""
    narrow, wide = sorted((before.tip_width, after.base_width))
    return (
        wide < 1.2 * narrow
        and abs(after.base - before.tip) < 0.6 * wide
        and min(before.length, after.length) > wide > 12
        and dot(before.axis, after.axis) > 0.75
    )


def _joint_cost(before: Segment, after: Segment) -> float | None:
    turn = dot(before.axis, after.axis)
    if turn < MIN_TURN_COSINE:
        return None
    step = after.base - before.tip
    gap = abs(step)
    narrow, wide = sorted((before.tip_width + 2, after.base_width + 2))
    if gap > MAX_GAP or wide > 3 * narrow:
        return None
    seen_before, seen_after = step / before.axis, step / after.axis
    overlap = -min(seen_before.real, seen_after.real)
    # The joint may be hidden anywhere in the gap, so the step may lie between the two axes.
    between = seen_before.imag * seen_after.imag < 0
    aside = 0.0 if between else min(abs(seen_before.imag), abs(seen_after.imag))
    if overlap > 4 + 0.5 * min(wide, before.length, after.length) or aside > 2 + 0.5 * wide:
        return None
    shorter = min(before.length, after.length)
    return gap + 3 * aside + 2 * (wide - narrow) + 40 * (1 - turn) + 200 / shorter
