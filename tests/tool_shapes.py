"""Tool silhouettes with known truth, written apart from `rtseg.synth` and never trained on.

Each pixel's centre is tested against half planes, or its camera ray against rods. Only
`drawn_tool` is drawn, by Pillow, which fattens a shape.
"""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image, ImageDraw

SIZE = 256
FOCAL = SIZE / 2
MIDDLE = (SIZE - 1) / 2
_Y, _X = np.mgrid[:SIZE, :SIZE].astype(np.float32)
DISC = np.hypot(_X - MIDDLE, _Y - MIDDLE) <= SIZE / 2
_RAYS = np.stack([_X - MIDDLE, _Y - MIDDLE, np.full_like(_X, FOCAL)], -1)
_RAYS /= np.linalg.norm(_RAYS, axis=-1, keepdims=True)


@dataclass
class Shape:
    mask: np.ndarray
    ray: np.ndarray  # of the vanishing point
    tip: np.ndarray
    visible: np.ndarray = field(default_factory=lambda: DISC)


def ray_through(point):
    ray = np.array([point[0] - MIDDLE, point[1] - MIDDLE, FOCAL])
    return ray / np.linalg.norm(ray)


def error_deg(point, ray):
    if point is None:
        return 90.0
    return math.degrees(math.acos(min(1.0, abs(ray_through(point) @ ray))))


def _heading(angle):
    return np.array([math.cos(angle), math.sin(angle)])


def _join(a, b):
    return np.cross([*a, 1], [*b, 1])


def polygon(*corners):
    """The pixels inside a convex polygon."""
    inside = np.ones((SIZE, SIZE), bool)
    middle = [*np.mean(corners, axis=0), 1]
    for a, b in zip(corners, [*corners[1:], corners[0]], strict=True):
        line = _join(a, b)
        x, y, constant = (line * np.sign(line @ middle)).tolist()
        inside &= _X[:1] * x >= -constant - _Y[:, :1] * y
    return inside


def _disc(centre, radius):
    return (_X[:1] - centre[0]) ** 2 + (_Y[:, :1] - centre[1]) ** 2 <= radius**2


def _drawn_polygon(*corners):
    image = Image.new("1", (SIZE, SIZE))
    ImageDraw.Draw(image).polygon(np.ravel(corners).tolist(), 1)
    return np.array(image)


def flat_tool(rng, segments=1, fill=polygon, snap=np.asarray):
    """The published recipe: tapering quadrilaterals from a chord of the circle, and a round end."""
    while True:
        span = rng.uniform(math.pi / 9, math.pi / 5)
        first = rng.uniform(0, math.pi - span)
        left, right = (MIDDLE + FOCAL * _heading(angle) for angle in (first + span, first))
        heading = first + span / 2 + math.pi
        mask = np.zeros((SIZE, SIZE), bool)
        for _ in range(segments):
            centre = (left + right) / 2 + rng.uniform(45, 85) * _heading(heading)
            radius = np.linalg.norm(left - right) * rng.uniform(0.4, 0.6) / 2
            heading += rng.uniform(-math.pi / 5, math.pi / 5)
            half = radius * _heading(heading + math.pi / 2)
            corners = snap([left, right, centre + half, centre - half])
            mask |= fill(*corners)
            x, y, w = np.cross(_join(corners[0], corners[3]), _join(corners[1], corners[2]))
            left, right = corners[3], corners[2]
        if np.linalg.norm(centre - MIDDLE) + radius < FOCAL - 3:
            break
    ahead = _heading(heading)
    axis = np.array([x, y]) / w - centre
    axis /= np.linalg.norm(axis)
    beyond = (_X - centre[0]) * ahead[0] + (_Y - centre[1]) * ahead[1] >= -0.5
    mask |= _disc(centre, radius) & beyond
    return Shape(mask & DISC, ray_through((x / w, y / w)), centre + radius * axis)


def drawn_tool(rng):
    """Pillow takes corners at whole pixels, so the truth is that of the rounded corners."""
    return flat_tool(rng, fill=_drawn_polygon, snap=np.round)


def occluded_tool(rng):
    shape = flat_tool(rng)
    rows, columns = np.nonzero(shape.mask)
    for pick in rng.integers(len(rows), size=rng.integers(1, 5)):
        centre = rng.normal((columns[pick], rows[pick]), 6)
        shape.mask &= ~_disc(centre, rng.uniform(4, 14))
    return shape


def jointed_tool(rng):
    return flat_tool(rng, segments=rng.integers(2, 4))


def rod(start, end, radius, rays=_RAYS):
    """The pixels whose ray passes within `radius` of the stretch from `start` to `end`."""
    length = np.linalg.norm(end - start)
    axis = (end - start) / length
    to_start, to_axis = rays @ start.astype(np.float32), rays @ axis.astype(np.float32)
    offset = float(start @ axis)
    along = ((to_start * to_axis - offset) / (1 - to_axis**2 + 1e-6)).clip(0, length)
    depth = to_start + along * to_axis
    distance = float(start @ start) + along * (2 * offset + along) - depth**2
    return (distance <= radius**2) & (depth > 0)


def _project(place):
    return place[:2] / place[2] * FOCAL + MIDDLE


def _place(point, depth):
    return np.array([*(np.asarray(point) - MIDDLE) / FOCAL, 1]) * depth


def shaft(entry, hinge, depths=(25.0, 45.0), radius=2.5, opening=0.0, roll=0.0, jaw=12.0):
    """A round shaft from the pixel `entry` to the pixel `hinge`, with two jaws. Millimetres."""
    start, end = _place(entry, depths[0]), _place(hinge, depths[1])
    axis = (end - start) / np.linalg.norm(end - start)
    mask = rod(start - axis * 0.6 * depths[0], end, radius)
    across = np.cross(axis, end)
    across /= np.linalg.norm(across)
    across = math.cos(roll) * across + math.sin(roll) * np.cross(axis, across)
    ends = [
        end + jaw * (math.cos(opening) * axis + s * math.sin(opening) * across) for s in (1, -1)
    ]
    for jaw_end in ends:
        mask |= rod(end, jaw_end, radius * 0.5)
    return Shape(mask & DISC, axis, _project(np.mean(ends, axis=0) + axis * radius / 2))


def random_shaft(rng, bearing=None):
    bearing = rng.uniform(0, 2 * math.pi) if bearing is None else bearing
    entry = MIDDLE + FOCAL * _heading(bearing)
    hinge = entry - rng.uniform(65, 150) * _heading(bearing + rng.uniform(-0.6, 0.6))
    near = rng.uniform(18, 40)
    return shaft(
        entry,
        hinge,
        depths=(near, near * rng.uniform(1.15, 2.4)),
        radius=rng.uniform(2, 4),
        opening=rng.choice([0, rng.uniform(0.1, 0.55)]),
        roll=rng.uniform(0, math.pi),
        jaw=rng.uniform(8, 18),
    )


def several_shafts(rng, count):
    """Shafts that enter at least 50 degrees apart, and may touch or cross."""
    gaps = rng.dirichlet(np.ones(count)) * (360 - 50 * count) + 50
    return [
        random_shaft(rng, bearing) for bearing in np.radians(rng.uniform(0, 360) + gaps.cumsum())
    ]


def roughened(mask, rng, pixels=0.6):
    """`mask` with its outline moved in and out by about `pixels`, in waves."""
    waves = cv2.resize(rng.normal(0, pixels, (24, 24)), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
    soft = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5)
    return (soft + (waves * 0.27).clip(-0.45, 0.45) > 0.5) & DISC
