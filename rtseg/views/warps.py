"""Sampling maps between the rectangular and the polar view, computed once for each field."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask, Picture
from rtseg.views.field import Field

# "diameters": a row is a whole diameter, so `size` rows cover 180 degrees.
# "overlapping": the same, but the first and last rows go on past the seam, so that a network sees
#     both sides of a tool that lies on it. Their answers are not used.
# "radii": as published; a row runs from the centre to the edge, and the rows cover 360 degrees.
PolarLayout = Literal["overlapping", "diameters", "radii"]

# The seam is vertical because tools mostly enter from the sides.
FIRST_ANGLE = {"overlapping": -np.pi / 2, "diameters": -np.pi / 2, "radii": 0.0}
OVERLAP = 1 / 16  # share of the rows, at each end


@dataclass(frozen=True, eq=False)
class Warps:
    """The maps are float32, (size, size, 2), and hold (x, y) to sample bilinearly."""

    layout: PolarLayout
    visible: Mask  # the field of view, in the rectangular view
    to_polar: Floats  # for each polar pixel, where it lies in the rectangular view
    to_rect: Floats  # for each rectangular pixel, where it lies in `wrapped(polar view)`

    def unroll(self, rect: Picture) -> Picture:
        return _sample(rect, self.to_polar)

    def roll(self, polar: Floats) -> Floats:
        """The back-transform; zero outside the field."""
        return np.asarray(_sample(self.wrapped(polar), self.to_rect) * self.visible)

    def wrapped(self, polar: Floats) -> Floats:
        """`polar` with its first row again after its last, so that the seam is not an edge."""
        first = polar[:1] if self.layout == "radii" else polar[:1, ::-1]
        return np.concatenate([polar, first])

    def for_display(self, polar: Picture) -> Picture:
        """The familiar polar picture: angle down the rows, radius along the columns."""
        if self.layout == "radii":
            return polar
        inner, outer = np.hsplit(polar[_used_rows(self.layout, len(polar))], 2)
        return cv2.resize(np.concatenate([outer, inner[:, ::-1]]), polar.shape[:2])

    def polar_area(self) -> Floats:
        """How many rectangular pixels each polar pixel answers for."""
        down, across = np.gradient(self.to_polar, axis=(0, 1))
        covered = np.abs(down[..., 0] * across[..., 1] - down[..., 1] * across[..., 0])
        area, used = np.zeros_like(covered), _used_rows(self.layout, len(covered))
        area[used] = covered[used]
        return np.asarray(area)


def _used_rows(layout: PolarLayout, size: int) -> slice:
    overlap = int(size * OVERLAP) if layout == "overlapping" else 0
    return slice(overlap, size - overlap)


def _sample(picture: Floats, positions: Floats) -> Floats:
    no_second_map: Any = None
    return cv2.remap(
        picture, positions, no_second_map, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )


@lru_cache(maxsize=16)
def warps_for(
    field: Field,
    size: int,
    layout: PolarLayout = "overlapping",
    centre: tuple[float, float] | None = None,
) -> Warps:
    """The warps about the field's middle, or about `centre`, in source pixels.

    Radius is the share of the way from the centre to the field's edge at that angle, so the
    polar view holds every visible pixel. A centre outside the field is moved just inside it.
    """
    pixels = np.arange(size, dtype=np.float32)
    pole = _pole(field, size, centre)

    diameters, used = layout != "radii", _used_rows(layout, size)
    rows = used.stop - used.start
    step = (np.pi if diameters else 2 * np.pi) / rows
    rays = FIRST_ANGLE[layout] + step * np.arange(2 * rows if diameters else rows)
    directions = np.stack([np.cos(rays), np.sin(rays)], -1)
    reach = _reach(field, size, pole, directions).astype(np.float32)

    ahead = np.arange(size) - used.start  # each row's ray; below 0, counted from the last
    if diameters:
        share = (pixels + 0.5) / (size / 2) - 1
        radius = share * np.where(share >= 0, reach[ahead, None], reach[ahead - rows, None])
    else:
        radius = pixels / size * reach[:, None]
    to_polar = np.stack(
        [pole[axis] + radius * directions[ahead, axis, None].astype(np.float32) for axis in (0, 1)],
        -1,
    )

    dx, dy = pixels[None] - pole[0], pixels[:, None] - pole[1]
    ray = (np.arctan2(dy, dx) - np.float32(FIRST_ANGLE[layout])) / np.float32(step)
    ray += (ray < 0) * np.float32(len(rays))
    edge = np.interp(ray, np.arange(len(rays) + 1), np.append(reach, reach[0]))
    share = np.sqrt(dx * dx + dy * dy) / edge.astype(np.float32)
    if diameters:
        far_half = ray >= rows
        column = (np.where(far_half, -share, share) + 1) * (size / 2) - 0.5
        to_rect = np.stack([column, np.where(far_half, ray - rows, ray) + used.start], -1)
    else:
        to_rect = np.stack([share * size, ray], -1)
    return Warps(layout, visible_in_view(field, size), to_polar, to_rect)


def visible_in_view(field: Field, size: int) -> Mask:
    pixels = np.arange(size, dtype=np.float32)
    source_x, source_y = field.to_source(np.stack([pixels, pixels], -1), size).T
    return field.contains(source_x[None], source_y[:, None])


def _pole(field: Field, size: int, centre: tuple[float, float] | None) -> Floats:
    middle = np.full(2, (size - 1) / 2, np.float32)
    if centre is None:
        return middle
    offset = field.to_view(np.array(centre), size) - middle
    distance = max(float(np.linalg.norm(offset)), 1e-6)
    limit = 0.95 * _reach(field, size, middle, offset[None] / distance)[0]
    return np.asarray(middle + offset * min(1.0, limit / distance), np.float32)


def _reach(field: Field, size: int, pole: Floats, directions: Floats) -> Floats:
    """The distance from `pole` to the field's edge along each unit direction, in view pixels."""
    to_wall = np.where(directions > 0, size - 0.5 - pole, pole + 0.5)
    reach = (to_wall / np.maximum(np.abs(directions), 1e-9)).min(-1)
    if field.circle is not None:
        start = field.to_source(pole, size) - field.circle[:2]
        heading = directions * [field.box.width / size, field.box.height / size]
        a, b = (heading**2).sum(-1), heading @ start
        c = start @ start - field.circle.radius**2
        reach = np.minimum(reach, (np.sqrt(np.maximum(b * b - a * c, 0)) - b) / a)
    return np.asarray(np.maximum(reach, 1.0))
