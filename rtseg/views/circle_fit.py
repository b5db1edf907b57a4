"""Fit the endoscope's disc to a thumbnail."""

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.views.field import Box, Circle, Field

ON_RIM_PX = 1.2
POINTS = 160
LARGEST_RADIUS = 0.85  # of the longer side; an off-centre crop shows only a slight arc
FAINTEST_STEP = 0.2  # in log brightness, across two pixels
NOISE_FLOOR = 10  # grey levels added before the logarithm, so that noise on black is no step
BRIGHTEST_FLARE = 70  # of 255, on the border
# Fixed draws keep the answer the same from run to run.
_TRIPLES = np.random.default_rng(0).random((96, 3))


def rim_of_steps(brightness: Floats) -> Circle | None:
    """The circle on which rows first step up from a dark border.

    It needs no level that parts border from scene: in dim or stray light there is none.
    """
    rows, columns = brightness.shape
    if rows > columns:  # in portrait, the rim is at the top and bottom
        circle = rim_of_steps(cv2.transpose(brightness))
        return circle and Circle(circle.y, circle.x, circle.radius)
    smooth = cv2.medianBlur(brightness, 5)  # keeps steps, and drops text and compression's ripples
    from_left, from_right = _first_steps(smooth), _first_steps(smooth[:, ::-1])
    from_right[:, 0] = columns - 1 - from_right[:, 0]
    steps = np.concatenate([from_left, from_right])
    # An organ's edge against shadow may follow a circle too, but not for this long.
    least = max(0.4 * rows, 0.5 * len(steps))
    if (circle := _fit(steps, smooth.shape, least)) is None:
        return None
    # Steps that lead out of the circle are those of a shadow.
    inwards = [from_left[from_left[:, 0] < circle.x], from_right[from_right[:, 0] > circle.x]]
    if len(_on_rim(np.concatenate(inwards), circle)) <= least:
        return None
    widened = Field(Box(0, 0, columns, rows), circle._replace(radius=circle.radius + 2))
    border = smooth[~widened.visible(columns, rows)]
    return circle if np.count_nonzero(border > BRIGHTEST_FLARE) < 0.1 * border.size else None


def rim_of_outline(lit: Mask, brightness: Floats) -> Circle | None:
    """The circle that much of the lit part's outline lies on, in a border of any grey."""
    outlines, _ = cv2.findContours(lit.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    outline = max(outlines, key=len)[:, 0]
    free = _off_the_bounding_box(outline)
    circle = _fit(free, lit.shape, least=max(0.25 * min(lit.shape), 0.3 * len(free)))
    if circle is None or np.mean(_beyond(outline, circle) > 3 * ON_RIM_PX) >= 0.15:
        return None
    return circle if _is_sharp(brightness, _on_rim(free, circle), circle) else None


def _first_steps(brightness: Floats) -> Floats:
    """(x, y) of each row's first step up from the left, if all before it is dark."""
    light = cv2.log(brightness.astype(np.float32) + NOISE_FLOOR)
    rise = cv2.Sobel(light, -1, 1, 0, scale=0.25)
    peaks = (rise[:, :-1] > FAINTEST_STEP) & (rise[:, :-1] >= rise[:, 1:])
    # A pillarbox steps up in one column. A large circle would fit that, and the rim lies behind it.
    peaks[:, peaks.mean(axis=0) >= 0.2] = False
    bright = brightness > BRIGHTEST_FLARE
    bright[:, -1] = True  # ends a row that is dark throughout
    x = peaks.argmax(axis=1)
    y = np.flatnonzero(peaks.any(axis=1) & (x <= bright.argmax(axis=1) + 1))
    return np.column_stack([x[y], y])


def _fit(points: Floats, shape: tuple[int, ...], least: float) -> Circle | None:
    """A circle that over `least` points lie on and few lie beyond, by RANSAC."""
    if len(points) <= least:
        return None
    short_side, long_side = sorted(shape)
    smallest, largest = 0.25 * short_side, LARGEST_RADIUS * long_side
    tried = points[np.linspace(0, len(points) - 1, POINTS).astype(int)].astype(np.float32)
    centres, radii = _circles_through(tried[(_TRIPLES * POINTS).astype(int)])
    beyond = np.hypot(tried[:, 0] - centres[:, :1], tried[:, 1] - centres[:, 1:]) - radii[:, None]
    score = (np.abs(beyond) < ON_RIM_PX).sum(1) - 2 * (beyond > 3 * ON_RIM_PX).sum(1)
    score[(radii < smallest) | (radii > largest)] = 0
    best = int(score.argmax())
    if score[best] <= 0:
        return None

    circle = Circle(centres[best, 0], centres[best, 1], radii[best])
    for _ in range(2):
        on_rim = _on_rim(points, circle)
        circle = _least_squares(on_rim)
    return circle if len(on_rim) > least and circle.radius <= largest else None


def _on_rim(points: Floats, circle: Circle) -> Floats:
    return np.asarray(points[np.abs(_beyond(points, circle)) < ON_RIM_PX])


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
