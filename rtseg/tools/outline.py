"""The outline of a mask, to a fraction of a pixel, cut into nearly straight strokes."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from rtseg.arrays import Floats

MIN_PIECE_AREA = 12.0
MAX_LOOPS = 24  # with MAX_STROKES, bounds the time spent on a speckled mask
MAX_STROKES = 120
STROKE_TOLERANCE = 1.0
MIN_STROKE_POINTS = 4
EDGE_CLEARANCE = 2.5  # nearer than this, an outline is the field's edge and not the tool's
STEPS = np.array([1, 1j, -1, -1j])


class Loop(NamedTuple):
    """One closed curve: `Outline.points[start:stop]`."""

    start: int
    stop: int
    piece: int  # the index of the outer loop of the connected piece that it bounds
    area: float  # negative for a hole


class Stroke(NamedTuple):
    """A nearly straight run of outline, with the sums that fit a line to it."""

    start: int
    stop: int
    first: complex
    last: complex
    sum: complex
    sum_squares: complex
    sum_norms: float


@dataclass
class Outline:
    """Points are complex. Facing along a loop, the tool is at -i: on the left, on screen."""

    levels: Floats  # the uint8 canvas
    points: Floats
    clearance: Floats  # of each point, from the field's edge
    loops: list[Loop]
    strokes: list[Stroke]

    def piece_at(self, index: int) -> int:
        return next(loop.piece for loop in self.loops if index < loop.stop)


def trace(levels: Floats, clearance: Floats) -> Outline | None:
    """The outline of the canvas's pixels above half level; None if there is next to nothing."""
    contours, pieces, areas = _largest_contours(levels)
    if not contours:
        return None
    pixels = np.concatenate(contours)[:, 0]
    width = levels.shape[1]
    at = pixels[:, 1] * width + pixels[:, 0]
    flat = levels.ravel()
    neighbours = flat[at[:, None] + np.array([1, width, -1, -width])]
    pixel, side = np.nonzero(neighbours < 128)
    at = at[pixel]
    inner = flat[at].astype(np.float64)
    crossing = (inner - 127.5) / (inner - neighbours[pixel, side])
    points = pixels.astype(np.float64).view(complex)[pixel, 0] + STEPS[side] * crossing

    bounds = np.searchsorted(pixel, [0, *accumulate(map(len, contours))]).tolist()
    loops = [
        Loop(*span, *rest) for span, *rest in zip(pairwise(bounds), pieces, areas, strict=True)
    ]
    clearance = clearance.ravel()[at]
    return Outline(levels, points, clearance, loops, _strokes(points, clearance, loops))


def corners(points: Floats, tolerance: float) -> Floats:
    """The corners of a closed polygon that follows `points`."""
    pairs = points.astype(np.complex64).view(np.float32).reshape(-1, 1, 2)
    return np.asarray(cv2.approxPolyDP(pairs, tolerance, True).view(np.complex64).ravel())


def _largest_contours(levels: Floats) -> tuple[list[Floats], list[int], list[float]]:
    _, binary = cv2.threshold(levels, 127, 1, cv2.THRESH_BINARY)
    contours, hierarchy = cv2.findContours(binary, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    # A contour runs through pixel centres, half a pixel inside the true edge.
    areas = {
        index: 0.55 * len(contour) - cv2.contourArea(contour, True)
        for index, contour in enumerate(contours)
        if len(contour) >= 10
    }
    kept: list[int] = []
    pieces = []
    for index in sorted(areas, key=lambda index: -abs(areas[index]))[:MAX_LOOPS]:
        parent = int(hierarchy[0, index, 3])
        if abs(areas[index]) >= MIN_PIECE_AREA and (parent < 0 or parent in kept):
            pieces.append(len(kept) if parent < 0 else kept.index(parent))
            kept.append(index)
    return [contours[index] for index in kept], pieces, [areas[index] for index in kept]


def _strokes(points: Floats, clearance: Floats, loops: list[Loop]) -> list[Stroke]:
    on_edge = clearance < EDGE_CLEARANCE
    cut = np.append(True, on_edge[1:] != on_edge[:-1])
    rounded = points.astype(np.complex64)
    for start, stop, _, _ in loops:
        cut[start] = True
        run = rounded[start:stop]
        bends = corners(run, STROKE_TOLERANCE)[:MAX_STROKES]
        cut[start + (bends[:, None] == run).argmax(1)] = True
    starts = np.flatnonzero(cut)
    stops = np.append(starts[1:], len(points))
    sums = np.add.reduceat([points, points * points, points * points.conj()], starts, axis=1)
    # A mask that stops just short of the field's edge has a false side along it.
    along_edge = (np.maximum(clearance[starts], clearance[stops - 1]) < 2 * EDGE_CLEARANCE) & (
        clearance[(starts + stops) // 2] < 4 * EDGE_CLEARANCE
    )
    kept = np.flatnonzero((stops - starts >= MIN_STROKE_POINTS) & ~along_edge)
    kept = kept[np.argsort((starts - stops)[kept], kind="stable")[:MAX_STROKES]]
    columns = (starts, stops, points[starts], points[stops - 1], sums[0], sums[1], sums[2].real)
    return list(map(Stroke, *(column[kept].tolist() for column in columns)))
