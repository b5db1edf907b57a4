"""The outline of a mask, to a fraction of a pixel, cut into nearly straight strokes."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.canvas import Canvas
from rtseg.tools.plane import corners

MIN_PIECE_AREA = 8.0
MAX_PIECES = 24  # with MAX_STROKES, bounds the time spent on a speckled mask
MAX_STROKES = 120
THICKNESS_PER_TOLERANCE = 22.0
MIN_STROKE_POINTS = 4
EDGE_CLEARANCE = 2.5  # nearer than this, an outline is the field's edge and not the tool's
NEAR_EDGE = 8.5
# Drawing programs fill the pixels that an edge touches, and renderers only those whose centre is
# inside. A hard mask does not say which made it, so its edge is taken to lie between the two.
HARD_EDGE_INSET_PX = 0.17
STEPS = np.array([1, 1j, -1, -1j])


class Piece(NamedTuple):
    """A connected part of the mask. Holes count against its area, and have no outline."""

    start: int  # of its stretch of `Outline.points`
    stop: int
    area: float

    @property
    def tolerance(self) -> float:
        """How far a straight side may wander. A near tool is wide, blurred and rough."""
        thickness = 2 * self.area / (self.stop - self.start)
        return max(1.0, thickness / THICKNESS_PER_TOLERANCE)


class Stroke(NamedTuple):
    """A nearly straight stretch of `Outline.points`, with the sums that fit a line to it."""

    start: int
    stop: int
    first: complex
    last: complex
    sum: complex
    sum_squares: complex


@dataclass
class Outline:
    """Points are complex. Walking along them, the tool is at -i: on the left, on screen."""

    levels: Floats  # the uint8 canvas
    points: Floats
    tangents: Floats
    clearance: Floats  # of each point, from the field's edge
    pieces: list[Piece]  # largest first
    strokes: list[Stroke]  # longest first

    def piece_at(self, index: int) -> Piece:
        return next(piece for piece in self.pieces if index < piece.stop)


def trace(view: Floats, canvas: Canvas) -> Outline | None:
    """The outline of a bool mask, or of probabilities at a half; None if there is next to none."""
    levels = canvas.draw(view)
    contours, areas = _largest_contours(levels)
    if not contours:
        return None
    # One point lies between each pixel of the tool and each of its neighbours outside.
    pixels = np.concatenate(contours)[:, 0]
    width = levels.shape[1]
    at = pixels[:, 1] * width + pixels[:, 0]
    neighbours = levels.take(at[:, None] + np.array([1, width, -1, -width]))
    pixel, side = np.nonzero(neighbours < 128)
    at = at[pixel]
    inner = levels.take(at).astype(np.float64)
    crossing = (inner - 127.5) / (inner - neighbours[pixel, side])
    if view.dtype == bool:
        crossing -= HARD_EDGE_INSET_PX / canvas.pitch
    points = pixels.astype(np.float64).view(complex)[pixel, 0] + STEPS[side] * crossing

    tangents = np.zeros_like(points)
    tangents[3:-3] = points[6:] - points[:-6]
    tangents /= np.abs(tangents) + 1e-9
    bounds = np.searchsorted(pixel, [0, *accumulate(map(len, contours))]).tolist()
    pieces = [Piece(*span, area) for span, area in zip(pairwise(bounds), areas, strict=True)]
    clearance = canvas.clearance.take(at)
    return Outline(levels, points, tangents, clearance, pieces, _strokes(points, clearance, pieces))


def _largest_contours(levels: Floats) -> tuple[list[Floats], list[float]]:
    _, binary = cv2.threshold(levels, 127, 1, cv2.THRESH_BINARY)
    contours, hierarchy = cv2.findContours(binary, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    areas = [0.0] * len(contours)
    for index, contour in enumerate(contours):
        parent = int(hierarchy[0, index, 3])
        # A contour runs through pixel centres, half a pixel inside the true edge.
        areas[index if parent < 0 else parent] += len(contour) / 2 - cv2.contourArea(contour, True)
    kept = [index for index, area in enumerate(areas) if area >= MIN_PIECE_AREA]
    kept = sorted(kept, key=lambda index: -areas[index])[:MAX_PIECES]
    return [contours[index] for index in kept], [areas[index] for index in kept]


def _strokes(points: Floats, clearance: Floats, pieces: list[Piece]) -> list[Stroke]:
    on_edge = clearance < EDGE_CLEARANCE
    cut = np.ones(len(points) + 1, bool)
    cut[1:-1] = on_edge[1:] != on_edge[:-1]
    rounded = points.astype(np.complex64)
    for piece in pieces:
        cut[piece.start] = True
        run = rounded[piece.start : piece.stop]
        bends = corners(run, piece.tolerance)[:MAX_STROKES]
        cut[piece.start + (bends[:, None] == run).argmax(1)] = True
    bounds = cut.nonzero()[0]
    starts, stops = bounds[:-1], bounds[1:]
    # A mask that stops just short of the field's edge has a false side along it.
    furthest = np.maximum.reduceat(clearance, starts)
    climb = np.abs(clearance[starts] - clearance[stops - 1]) / (stops - starts)
    along_edge = (furthest < EDGE_CLEARANCE) | ((furthest < NEAR_EDGE) & (climb < 0.3))
    kept = ((stops - starts >= MIN_STROKE_POINTS) & ~along_edge).nonzero()[0]
    kept = kept[(starts - stops)[kept].argsort(kind="stable")[:MAX_STROKES]]
    sums, squares = np.add.reduceat(points, starts), np.add.reduceat(points * points, starts)
    columns = (starts, stops, points[starts], points[stops - 1], sums, squares)
    return list(map(Stroke, *(column[kept].tolist() for column in columns), strict=True))
