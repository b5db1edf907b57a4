"""What is drawn for each tool: its mask, sides, vanishing point, tip and id."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.typing import ArrayLike

from rtseg.arrays import Floats, Picture
from rtseg.overlay.canvas import INK, WHITE, Canvas, Colour
from rtseg.result import Result
from rtseg.tools.tool import Tool
from rtseg.views.field import Box

# All are light against red tissue, and they differ along blue-yellow or in lightness, which
# red-green colour blindness keeps.
PALETTE: tuple[Colour, ...] = ((40, 215, 255), (240, 240, 50), (120, 120, 255), (70, 255, 170))
WARNING: Colour = (255, 190, 40)
CONFIDENT = 0.5  # a weaker vanishing point is drawn hollow, with no lines leading to it

Placer = Callable[[ArrayLike], Floats]


@dataclass(frozen=True)
class OverlayStyle:
    masks: bool = True
    ids: bool = True
    tips: bool = True
    sides: bool = True
    vanishing_points: bool = True
    opacity: float = 0.35  # of the masks' fill


DEFAULT_STYLE = OverlayStyle()


def tool_colour(tool_id: int) -> Colour:
    return PALETTE[(tool_id - 1) % len(PALETTE)]


def draw_overlay(
    picture: Picture, result: Result, style: OverlayStyle = DEFAULT_STYLE, box: Box | None = None
) -> None:
    """Draw in place on an RGB picture, at any scale, of the whole frame or of its part `box`."""
    if not picture.flags.c_contiguous:  # such as bgr[..., ::-1], which OpenCV cannot draw on
        copy = picture.copy()
        draw_overlay(copy, result, style, box)
        picture[:] = copy
        return
    canvas = Canvas(picture)
    if result.state == "no_signal":
        picture >>= 2
        canvas.label("NO SIGNAL", canvas.size / 2, 72, WARNING, INK)
        return
    shown = box or Box(0, 0, result.source.width, result.source.height)
    scale = canvas.size / (shown.width, shown.height)

    def place(points: ArrayLike) -> Floats:
        return np.asarray((np.asarray(points) - shown[:2] + 0.5) * scale - 0.5)

    layers: tuple[tuple[bool, Callable[[Canvas, Tool, Placer], None]], ...] = (
        (style.masks and style.opacity > 0, partial(_fill, opacity=style.opacity)),
        (style.masks, _outline),
        (style.sides, _sides),
        (style.vanishing_points, _vanishing_point),
        (style.tips, _tip),
        (style.ids, _id),
    )
    for wanted, draw in layers:
        for tool in result.tools if wanted else ():
            draw(canvas, tool, place)


def _fill(canvas: Canvas, tool: Tool, place: Placer, opacity: float) -> None:
    if tool.outlines:
        canvas.tint([place(piece) for piece in tool.outlines], tool_colour(tool.id), opacity)


def _outline(canvas: Canvas, tool: Tool, place: Placer) -> None:
    pieces = [place(piece).astype(np.float32) for piece in tool.outlines]
    simpler = [cv2.approxPolyDP(piece, 0.4, closed=True) for piece in pieces]
    canvas.lines(simpler, tool_colour(tool.id), closed=True)


def _sides(canvas: Canvas, tool: Tool, place: Placer) -> None:
    canvas.lines([place(side) for side in tool.sides], WHITE)


def _vanishing_point(canvas: Canvas, tool: Tool, place: Placer) -> None:
    if tool.vanishing_point is None:
        return
    point, colour = place(tool.vanishing_point), tool_colour(tool.id)
    confident = tool.confidence >= CONFIDENT
    for side in tool.sides if confident else ():
        canvas.dashes(min(place(side), key=lambda end: np.hypot(*(end - point))), point, colour)
    if canvas.holds(point):
        canvas.ring(point, 8, INK, 3)
        canvas.ring(point, 8, colour, 1.5)
        if confident:
            canvas.dot(point, 3, colour)
    else:
        _edge_arrow(canvas, place(tool.tip), point, colour, confident)


def _edge_arrow(canvas: Canvas, tip: Floats, point: Floats, colour: Colour, filled: bool) -> None:
    """An arrowhead where the way from the tip to the point leaves the picture."""
    margin = min(8 * canvas.unit, canvas.size.min() / 4)
    start = tip.clip(margin, canvas.size - margin)
    heading = (point - start) / np.linalg.norm(point - start)
    room = np.where(heading > 0, canvas.size - margin - start, start - margin)
    apex = start + heading * (room / np.maximum(np.abs(heading), 1e-9)).min()
    axes = np.array([heading, [-heading[1], heading[0]]]) * canvas.unit
    corners = apex + np.array([[0, 0], [-22, 10], [-16, 0], [-22, -10]]) @ axes
    canvas.lines([corners], INK, 3, closed=True)
    canvas.polygon(corners, colour if filled else INK)
    canvas.lines([corners], colour, closed=True)


def _tip(canvas: Canvas, tool: Tool, place: Placer) -> None:
    for radius, colour in ((6, INK), (5, WHITE), (3, tool_colour(tool.id))):
        canvas.dot(place(tool.tip), radius, colour)


def _id(canvas: Canvas, tool: Tool, place: Placer) -> None:
    """On the tool, behind its tip, where it hides no tissue."""
    centre = place(tool.tip) - 64 * canvas.unit * np.array(tool.direction)
    edge = place(np.concatenate(tool.outlines or [[tool.tip]]))
    if not (canvas.holds(centre) and _lies_among(centre, edge)):
        seen = edge[canvas.holds(edge)]
        if not len(seen):  # zoomed in elsewhere
            return
        centre = seen[np.linalg.norm(seen - centre, axis=1).argmin()]
    canvas.label(str(tool.id), centre, 24, tool_colour(tool.id), INK)


def _lies_among(point: Floats, edge: Floats) -> bool:
    """Between open jaws counts, or the id would hop from one to the other."""
    hull = cv2.convexHull(edge.astype(np.float32))
    return cv2.pointPolygonTest(hull, point.tolist(), measureDist=False) >= 0
