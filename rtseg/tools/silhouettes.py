"""Tools, not blobs: which segments and which outline points belong to each tool."""

from dataclasses import dataclass, replace

import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.belonging import off_outline
from rtseg.tools.canvas import Canvas
from rtseg.tools.grouping import Group, group_pieces
from rtseg.tools.lines import Line, find_lines
from rtseg.tools.outline import EDGE_CLEARANCE, NEAR_EDGE, Outline
from rtseg.tools.plane import area_of
from rtseg.tools.segments import Segment

MAX_TOOLS = 8
MIN_TOOL_AREA = 50.0
MIN_TRUSTED_CHAIN = 85.0


@dataclass(eq=False)
class Silhouette:
    chain: list[Segment]  # from base to tip; empty where no two sides were found
    spares: list[Segment]  # jaws and scraps
    lines: list[Line]  # of the pieces that it lies in
    points: Floats  # its own outline, in order, without the field's edge
    tangents: Floats
    rims: list[Floats]  # the whole outline of each part
    area: float
    base: complex  # where it comes from
    far: complex  # its furthest point from there
    is_anchored: bool  # it meets the field's edge only near its base, so there is no doubt of that

    def reversed(self) -> Silhouette:
        chain = [segment.reversed() for segment in reversed(self.chain)]
        far = complex(self.points[np.abs(self.points - self.far).argmax()])
        return replace(self, chain=chain, base=self.far, far=far)


def find_silhouettes(outline: Outline | None, canvas: Canvas) -> list[Silhouette]:
    """The tools in an outline, largest first."""
    if outline is None:
        return []
    lines = find_lines(outline)
    groups = group_pieces(outline, lines, canvas)
    shares: dict[Group, list[tuple[Floats, float]]] = {group: [] for group in groups}
    for piece in outline.pieces:
        indices = np.arange(piece.start, piece.stop)
        owners = [group for group in groups if piece in group.pieces]
        if len(owners) == 1:
            shares[owners[0]].append((indices, piece.area))
            continue
        points = outline.points[piece.start : piece.stop]
        nearest = np.argmin([off_outline(group.chain, points) for group in owners], axis=0)
        for number, group in enumerate(owners):
            if len(own := indices[nearest == number]) > 2:
                shares[group].append((own, area_of(outline.points[own])))
    areas = {group: sum(area for _, area in shares[group]) for group in groups}
    largest = sorted(groups, key=lambda group: -areas[group])[:MAX_TOOLS]
    tools = (
        _silhouette(group, [indices for indices, _ in shares[group]], areas[group], outline, lines)
        for group in largest
        if areas[group] >= MIN_TOOL_AREA
    )
    return [tool for tool in tools if tool]


def _silhouette(
    group: Group, parts: list[Floats], area: float, outline: Outline, lines: list[Line]
) -> Silhouette | None:
    rim = np.concatenate(parts)
    clearance = outline.clearance[rim]
    own = rim[clearance >= EDGE_CLEARANCE]
    if len(own) < 4:
        return None
    points, chain = outline.points[own], group.chain
    base = _base(chain, outline.points[rim], clearance)
    # Of the two ends of a tool that lies along the field's edge, the tip is the one clear of it.
    reach = np.abs(points - base) + 2 * np.minimum(outline.clearance[own], 25)
    far = complex(points[reach.argmax()])
    lines = [line for line in lines if outline.piece_at(line.strokes[0].start) in group.pieces]
    rims = [outline.points[part] for part in parts]
    contacts = outline.points[rim[clearance < NEAR_EDGE]]
    is_anchored = bool(len(contacts) and (abs(contacts - base) < abs(contacts - far)).all())
    tangents = outline.tangents[own]
    return Silhouette(
        chain, group.spares, lines, points, tangents, rims, area, base, far, is_anchored
    )


def _base(chain: list[Segment], rim: Floats, clearance: Floats) -> complex:
    """Where the outline meets the field's edge, unless a long chain says better."""
    nearness = np.exp((clearance.min() - clearance) / 4)
    at_edge = complex(rim @ nearness / nearness.sum())
    if not chain:
        return at_edge
    first, reach = chain[0], abs(chain[-1].tip - chain[0].base)
    is_afloat = clearance.min() > NEAR_EDGE
    is_trusted = reach > MIN_TRUSTED_CHAIN or (is_afloat and first.length > 2.5 * first.width)
    # A shaft along the field's edge has one side, so the chain starts only at its jaws.
    unexplained = -((rim - first.base) / first.axis).real.min()
    return first.base if is_trusted and unexplained < reach else at_edge
