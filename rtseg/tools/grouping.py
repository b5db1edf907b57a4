"""How many tools there are: pieces of one occluded tool are one, and two that cross are two."""

from dataclasses import dataclass, field

from rtseg.tools.belonging import (
    REACH,
    is_entering_part,
    is_loose_part,
    off_outline,
    on_shaft,
    within_reach,
)
from rtseg.tools.canvas import Canvas
from rtseg.tools.chains import Chain, enters, find_chains, length_of
from rtseg.tools.lines import Line
from rtseg.tools.outline import EDGE_CLEARANCE, Outline, Piece
from rtseg.tools.segments import Segment, find_segments, merit

MAX_SCRAP_AREA = 200.0
MIN_SHAFT = 30.0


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
        if enters(chain[0], canvas) and length_of(chain) > MIN_SHAFT
    }
    groups: list[Group] = []
    for chain in chains:
        # A piece that has a shaft of its own only happens to line up with this one.
        foreign = entered - {pieces[chain[0]][0]}
        own = [segment for segment in chain if pieces[segment][0] not in foreign]
        held = {piece for segment in own for piece in pieces[segment]} - foreign
        _place_chain(Group(own, held), groups, canvas)
    for piece in outline.pieces:
        if not any(piece in group.pieces for group in groups):
            _place_piece(piece, groups, outline)
    return groups


def _standing(chain: Chain, canvas: Canvas) -> float:
    """How much it looks like a shaft."""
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
    is_part = is_entering_part if enters(new.chain[0], canvas) else is_loose_part
    for group in groups:
        if is_part(new.chain, group.chain, bool(new.pieces & group.pieces)):
            group.pieces |= new.pieces
            group.spares += new.chain
            return
    groups.append(new)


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
            (on_shaft if entering else within_reach)(group.chain, middle)
            or (piece.area < MAX_SCRAP_AREA and abs(middle - group.chain[0].base) < REACH)
        )
    ]
    if owners:
        min(owners, key=lambda group: off_outline(group.chain, points).mean()).pieces.add(piece)
    else:
        groups.append(Group([], {piece}))
