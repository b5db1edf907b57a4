"""The one solid that tools are built from, and where the camera's rays meet it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.synth.camera import Camera

Part = Literal["shaft", "link", "jaw"]


class Hits(NamedTuple):
    """A rod as seen in a window of the picture."""

    window: tuple[slice, slice]
    mask: Mask
    range_mm: Floats  # how far along each ray it passes closest to the rod's axis
    inside_mm2: Floats  # the rod's radius squared, less that closest distance squared


@dataclass(frozen=True, eq=False)
class Rod:
    """A cylinder with round ends, which may taper. Millimetres, in camera coordinates."""

    part: Part
    start: Floats
    axis: Floats  # unit
    length: float
    radius: float
    taper: float = 0.0  # the share of the radius that is lost by the end

    @property
    def end(self) -> Floats:
        return np.asarray(self.start + self.length * self.axis)

    def radius_at(self, along: Floats) -> Floats:
        return self.radius * (1 - self.taper / self.length * along)

    def cast(self, camera: Camera) -> Hits:
        window = self._window(camera)
        x, y, z = camera.rays[:, window[0], window[1]]
        (sx, sy, sz), (ax, ay, az) = self.start.tolist(), self.axis.tolist()
        start_on_ray, axis_on_ray = sx * x + sy * y + sz * z, ax * x + ay * y + az * z
        start_on_axis = float(self.start @ self.axis)
        along = (start_on_ray * axis_on_ray - start_on_axis) / (1.000001 - axis_on_ray**2)
        along = along.clip(0, self.length)
        range_mm = start_on_ray + along * axis_on_ray
        distance2 = float(self.start @ self.start) + along * (2 * start_on_axis + along)
        inside = self.radius_at(along) ** 2 - (distance2 - range_mm**2)
        return Hits(window, (inside > 0) & (range_mm > 0), range_mm, inside)

    def _window(self, camera: Camera) -> tuple[slice, slice]:
        ends = np.stack([self.start, self.end])
        if ends[:, 2].min() <= self.radius:
            return slice(None), slice(None)
        cube = np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1
        corners = camera.project(ends[:, None] + self.radius * cube).reshape(-1, 2).clip(0)
        (left, top), (right, bottom) = corners.min(0).astype(int), corners.max(0).astype(int) + 2
        return slice(top, bottom), slice(left, right)
