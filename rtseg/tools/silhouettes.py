"""Tools, not blobs: which segments and which outline points belong to each tool."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.canvas import Canvas
from rtseg.tools.chains import Chain, enters, find_chains
from rtseg.tools.lines import find_lines
from rtseg.tools.outline import EDGE_CLEARANCE, Outline, corners
from rtseg.tools.segments import Segment, find_segments

MAX_TOOLS = 8
MIN_TOOL_AREA = 50.0
REACH = 55.0  # how far beyond a tool's last seen segment a loose piece can still be its own


@dataclass(eq=False)
class Silhouette:
    chain: Chain  # empty where no two sides can be seen
    pieces: set[int]
    points: Floats = field(init=False)  # its own outline, in order, without the field's edge
    polygons: list[Floats] = field(default_factory=list)
    area: float = 0.0


def find_silhouettes(outline: Outline, canvas: Canvas) -> list[Silhouette]:
    """The tools in an outline, largest first."""
    chains = find_chains(find_segments(find_lines(outline.strokes), outline.levels), canvas)
    tools: list[Silhouette] = []
    for chain in sorted(chains, key=lambda chain: _standing(chain, canvas), reverse=True):
        _place_chain(chain, tools, outline, canvas)
    for index, loop in enumerate(outline.loops):
        if loop.piece == index and not any(index in tool.pieces for tool in tools):
            _place_piece(index, tools, outline)
    _share_outline(tools, outline)
    tools = [tool for tool in tools if tool.area >= MIN_TOOL_AREA and len(tool.points) >= 4]
    return sorted(tools, key=lambda tool: -tool.area)[:MAX_TOOLS]


def _standing(chain: Chain, canvas: Canvas) -> float:
    area = sum(segment.length * segment.width for segment in chain)
    return area * (4 if enters(chain[0], canvas) else 1)


def _place_chain(chain: Chain, tools: list[Silhouette], outline: Outline, canvas: Canvas) -> None:
    """Make `chain` a tool, unless it is a jaw or a scrap of one that is known."""
    pieces = {
        outline.piece_at(stroke.start)
        for segment in chain
        for stroke in segment.ahead.strokes + segment.back.strokes
    }
    length = sum(segment.length for segment in chain)
    width = max(segment.width for segment in chain)
    entering = enters(chain[0], canvas)
    ends = np.array([chain[0].base, chain[-1].tip])
    for tool in tools:
        touching = bool(pieces & tool.pieces)
        if entering:
            own = touching and (length < 15 or width < 5)
        else:
            own = _within_reach(tool, ends) or (touching and length < 40)
            own = own and length < 70
        if own:
            tool.pieces |= pieces
            return
    tools.append(Silhouette(chain, pieces))


def _place_piece(piece: int, tools: list[Silhouette], outline: Outline) -> None:
    """Give a piece with no two sides to the tool that it continues, or make it a tool."""
    start, stop, _, area = outline.loops[piece]
    points = outline.points[start:stop]
    entering = outline.clearance[start:stop].min() < EDGE_CLEARANCE
    owners = [
        tool
        for tool in tools
        if area < 3 * sum(outline.loops[own].area for own in tool.pieces)
        and _within_reach(tool, points.mean(keepdims=True), behind_only=entering)
    ]
    if owners:
        min(owners, key=lambda tool: _distance(tool.chain, points).mean()).pieces.add(piece)
    else:
        tools.append(Silhouette([], {piece}))


def _within_reach(tool: Silhouette, places: Floats, behind_only: bool = False) -> bool:
    """Whether any place lies along the tool, behind it, or in the fan that its jaws can sweep."""
    for segment in tool.chain:
        for seen in ((places - segment.base) / segment.axis).tolist():
            beyond, behind = seen.real - segment.length, -seen.real
            if beyond > 0:
                half_width = segment.tip_width / 2 + 4 + 0.7 * beyond
                if not behind_only and beyond < REACH and abs(seen.imag) < half_width:
                    return True
            elif abs(seen.imag) < segment.base_width / 2 + 4 + 0.25 * max(behind, 0):
                return True
    return False


def _distance(chain: Chain, points: Floats) -> Floats:
    """How far each point is from being on the chain's outline."""
    return np.asarray(np.min([_off_sides(segment, points) for segment in chain], axis=0))


def _off_sides(segment: Segment, points: Floats) -> Floats:
    seen = (points - segment.base) / segment.axis
    along = seen.real.clip(0, segment.length)
    taper = (segment.tip_width - segment.base_width) / segment.length
    aside = np.abs(seen.imag) - (segment.base_width + taper * along) / 2
    past = np.abs(seen.real - along)
    # Past an end, anything between the sides may be the tool's.
    return np.asarray(np.maximum(aside, -aside - past).clip(0) + 0.2 * past)


def _share_outline(tools: list[Silhouette], outline: Outline) -> None:
    owned: dict[Silhouette, list[Floats]] = {tool: [] for tool in tools}
    for start, stop, piece, area in outline.loops:
        points = outline.points[start:stop]
        seen = outline.clearance[start:stop] >= EDGE_CLEARANCE
        owners = [tool for tool in tools if piece in tool.pieces]
        if len(owners) == 1:
            owned[owners[0]].append(points[seen])
            owners[0].area += area
            if area > 0:
                owners[0].polygons.append(corners(points, 0.5))
            continue
        nearest = np.argmin([_distance(tool.chain, points) for tool in owners], axis=0)
        for index, tool in enumerate(owners):
            own = nearest == index
            owned[tool].append(points[own & seen])
            if area > 0 and np.count_nonzero(own) > 2:
                polygon = corners(points[own], 0.5)
                tool.polygons.append(polygon)
                tool.area += cv2.contourArea(polygon.view(np.float32).reshape(-1, 2))
    for tool, parts in owned.items():
        tool.points = np.concatenate(parts)
