"""Fit the endoscope's disc to the outline of the lit part of a thumbnail."""

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.views.field import Circle

ON_RIM_PX = 1.2
POINTS = 160
# Fixed draws keep the answer the same from run to run.
_TRIPLES = np.random.default_rng(0).random((96, 3))


def fit_rim(lit: Mask, brightness: Floats) -> Circle | None:
    """The circle that much of the outline lies on and none lies beyond, by RANSAC."""
    outlines, _ = cv2.findContours(lit.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = max(outlines, key=len)[:, 0]
    free = _off_the_bounding_box(outline)
    short_side, long_side = sorted(lit.shape)
    if len(free) < 0.25 * short_side:
        return None
    points = free[np.linspace(0, len(free) - 1, POINTS).astype(int)].astype(np.float32)
    centres, radii = _circles_through(points[(_TRIPLES * POINTS).astype(int)])
    beyond = np.hypot(points[:, 0] - centres[:, :1], points[:, 1] - centres[:, 1:]) - radii[:, None]
    score = (np.abs(beyond) < ON_RIM_PX).sum(1) - 2 * (beyond > 3 * ON_RIM_PX).sum(1)
    score[(radii < 0.25 * short_side) | (radii > 0.7 * long_side)] = 0
    best = int(score.argmax())
    if score[best] <= 0:
        return None

    circle = Circle(centres[best, 0], centres[best, 1], radii[best])
    for _ in range(2):
        on_rim = free[np.abs(_beyond(free, circle)) < ON_RIM_PX]
        circle = _least_squares(on_rim)
    convincing = (
        len(on_rim) > max(0.25 * short_side, 0.3 * len(free))
        and np.mean(_beyond(outline, circle) > 3 * ON_RIM_PX) < 0.15
        and _is_sharp(brightness, on_rim, circle)
    )
    return circle if convincing else None


def _off_the_bounding_box(outline: Floats) -> Floats:
    """Straight cuts by the sensor or a pillarbox say nothing about the disc."""
    x, y = outline.T
    return np.asarray(
        outline[(x > x.min() + 1) & (x < x.max() - 1) & (y > y.min() + 1) & (y < y.max() - 1)]
    )


def _beyond(points: Floats, circle: Circle) -> Floats:
    return np.asarray(np.hypot(points[:, 0] - circle.x, points[:, 1] - circle.y) - circle.radius)


def _circles_through(triples: Floats) -> tuple[Floats, Floats]:
    """(n, 3, 2) points to centres (n, 2) and radii (n,); huge where the points are in line."""
    first = triples[:, 0]
    (bx, by), (cx, cy) = (triples[:, 1] - first).T, (triples[:, 2] - first).T
    b2, c2 = bx * bx + by * by, cx * cx + cy * cy
    offset = np.stack([cy * b2 - by * c2, bx * c2 - cx * b2], -1)
    offset /= 2 * (bx * cy - by * cx)[:, None] + 1e-3
    return first + offset, np.hypot(*offset.T)


def _least_squares(points: Floats) -> Circle:
    design = np.column_stack([2.0 * points, np.ones(len(points))])
    x, y, rest = np.linalg.lstsq(design, (points**2.0).sum(1), rcond=None)[0]
    return Circle(float(x), float(y), float(np.sqrt(rest + x * x + y * y)))


def _is_sharp(brightness: Floats, on_rim: Floats, circle: Circle) -> bool:
    """A rim is a step in brightness; light that merely falls off is not one."""
    inwards = (circle[:2] - on_rim) / circle.radius

    def at(depth: int) -> Floats:
        x, y = np.rint(on_rim + depth * inwards).astype(int).T
        return np.asarray(brightness.take(y * brightness.shape[1] + x, mode="clip"), np.int16)

    return bool(np.median(np.abs(at(4) - at(-2))) > 12)
