"""How many tools there are: pieces of one occluded tool are one, and two that cross are two."""

from dataclasses import dataclass, field

import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.canvas import Canvas
from rtseg.tools.chains import Chain, enters, find_chains
from rtseg.tools.lines import Line
from rtseg.tools.outline import EDGE_CLEARANCE, Outline, Piece
from rtseg.tools.plane import dot
from rtseg.tools.segments import Segment, find_segments, merit

MAX_SCRAP_AREA = 200.0
MIN_SHAFT = 30.0
REACH = 55.0  # how far beyond a tool's last seen segment a loose piece can still be its own


@dataclass(eq=False)
class Group:
    chain: Chain
    pieces: set[Piece]  # tools that touch share a piece
    spares: list[Segment] = field(default_factory=list)


def group_pieces(outline: Outline, lines: list[Line], canvas: Canvas) -> list[Group]:
    segments = find_segments(lines, outline.levels)
    chains = sorted(find_chains(segments, canvas), key=lambda chain: -_standing(chain, canvas))
    pieces = {segment: _pieces_along(segment, outline) for chain in chains for segment in chain}
    entered = {
        pieces[chain[0]][0]
        for chain in chains
        if enters(chain[0], canvas) and sum(segment.length for segment in chain) > MIN_SHAFT
    }
    groups: list[Group] = []
    for chain in chains:
        # A piece that has a shaft of its own only happens to line up with this one.
        foreign = entered - {pieces[chain[0]][0]}
        own = [segment for segment in chain if pieces[segment][0] not in foreign]
        _place_chain(
            Group(own, {p for segment in own for p in pieces[segment]} - foreign), groups, canvas
        )
    for piece in outline.pieces:
        if not any(piece in group.pieces for group in groups):
            _place_piece(piece, groups, outline)
    return groups


def _standing(chain: Chain, canvas: Canvas) -> float:
    return sum(merit(s) * s.width**0.5 for s in chain) * (4 if enters(chain[0], canvas) else 1)


def _pieces_along(segment: Segment, outline: Outline) -> list[Piece]:
    """Those that hold its sides, the nearest to its base first."""
    strokes = segment.ahead.strokes + segment.back.strokes
    nearest = sorted(
        strokes, key=lambda s: min(abs(s.first - segment.base), abs(s.last - segment.base))
    )
    reach = segment.length + segment.width + 10
    within = [s for s in nearest[1:] if abs(s.first + s.last - segment.base - segment.tip) < reach]
    return [outline.piece_at(stroke.start) for stroke in nearest[:1] + within]


def _place_chain(new: Group, groups: list[Group], canvas: Canvas) -> None:
    """Make `new` a tool, unless it is a jaw or a scrap of one that is known."""
    for group in groups:
        if _is_part(new.chain, group.chain, bool(new.pieces & group.pieces), canvas):
            group.pieces |= new.pieces
            group.spares += new.chain
            return
    groups.append(new)


def _is_part(chain: Chain, tool: Chain, touching: bool, canvas: Canvas) -> bool:
    """A second tool must show that it comes in from the field's edge, or be long."""
    base, tip = chain[0].base, chain[-1].tip
    length = sum(segment.length for segment in chain)
    width = max(segment.width for segment in chain)
    if not enters(chain[0], canvas):
        reached = _within_reach(tool, base) + _within_reach(tool, tip)
        if touching:
            return length < 45 or reached == 2 or _sprouts(base, tool) or _sprouts(tip, tool)
        in_line = abs(dot(chain[0].axis, tool[0].axis)) > 0.85
        return reached == 2 or (reached == 1 and (in_line or length < 70))
    alongside = _on_shaft(tool, base)
    apart = abs(base - tool[0].base)
    if not touching:
        return (alongside and _within_reach(tool, tip)) or (apart < 35 and length < 45)
    # A jaw may reach the field's edge, but it narrows towards it, and a shaft does not.
    is_jaw = (
        _sprouts(tip, tool)
        and chain[0].base_width < 0.85 * chain[0].tip_width
        and length < 90
        and width < 0.8 * tool[0].width
        and dot(chain[0].axis, tool[0].axis) < -0.6
    )
    # A bite out of a stub's base leaves two legs.
    beside = length < 60 and apart < (65 if abs(tool[-1].tip - tool[0].base) < 70 else 40)
    return alongside or beside or is_jaw or length < max(15, 0.4 * width) or width < 5


def _sprouts(place: complex, tool: Chain) -> bool:
    """Whether `place` is where one of the tool's segments ends."""
    return any(abs(place - segment.tip) < 10 + 1.2 * segment.tip_width for segment in tool)


def _place_piece(piece: Piece, groups: list[Group], outline: Outline) -> None:
    """Give a piece with no two sides to the tool that it continues, or make it a tool."""
    points = outline.points[piece.start : piece.stop]
    entering = outline.clearance[piece.start : piece.stop].min() < EDGE_CLEARANCE
    middle = complex(points.mean())
    owners = [
        group
        for group in groups
        if group.chain
        and piece.area < 3 * sum(own.area for own in group.pieces)
        and (
            (_on_shaft if entering else _within_reach)(group.chain, middle)
            or (piece.area < MAX_SCRAP_AREA and abs(middle - group.chain[0].base) < REACH)
        )
    ]
    if owners:
        min(owners, key=lambda group: off_outline(group.chain, points).mean()).pieces.add(piece)
    else:
        groups.append(Group([], {piece}))


def _on_shaft(tool: Chain, place: complex) -> bool:
    """Whether `place` lies within the tool's first segment, or behind it."""
    first = tool[0]
    seen = (place - first.base) / first.axis
    half_width = first.base_width / 2 + 4 + 0.25 * max(-seen.real, 0)
    return seen.real < first.length and abs(seen.imag) < half_width


def _within_reach(tool: Chain, place: complex) -> bool:
    """Whether `place` lies along the tool, or in the fan that its jaws can sweep."""
    for segment in tool:
        seen = (place - segment.base) / segment.axis
        beyond = max(seen.real - segment.length, 0)
        half_width = segment.width / 2 + 4 + 0.7 * beyond
        if seen.real > 0 and beyond < REACH + segment.tip_width and abs(seen.imag) < half_width:
            return True
    return _on_shaft(tool, place)


def off_outline(chain: Chain, points: Floats) -> Floats:
    """How far each point is from being on the chain's outline."""
    return np.asarray(np.minimum.reduce([_off_sides(segment, points) for segment in chain]))


def _off_sides(segment: Segment, points: Floats) -> Floats:
    seen = (points - segment.base) * segment.axis.conjugate()
    along = np.minimum(np.maximum(seen.real, 0), segment.length)
    taper = (segment.tip_width - segment.base_width) / segment.length
    aside = np.abs(seen.imag) - (segment.base_width / 2 + taper / 2 * along)
    past = np.abs(seen.real - along)
    # Past an end, anything between the sides may be the tool's.
    return np.asarray(np.maximum(np.maximum(aside, -aside - past), 0) + 0.2 * past)
