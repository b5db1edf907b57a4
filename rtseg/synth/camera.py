"""The pinhole camera of all synthetic data: its focal length is half the picture's width."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rtseg.arrays import Floats
from rtseg.views.field import Box, Circle, Field


def unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector, axis=-1, keepdims=True))


@dataclass(frozen=True)
class Camera:
    width: int = 256
    height: int = 256

    @property
    def focal_px(self) -> float:
        return self.width / 2

    @property
    def centre(self) -> Floats:
        return np.asarray(np.array([self.width - 1, self.height - 1]) / 2)

    @property
    def matrix(self) -> Floats:
        (x, y), focal = self.centre, self.focal_px
        return np.array([[focal, 0, x], [0, focal, y], [0, 0, 1]])

    def project(self, points: Floats) -> Floats:
        return np.asarray(points[..., :2] / points[..., 2:] * self.focal_px + self.centre)

    def lift(self, pixel: Floats, depth_mm: float) -> Floats:
        """The point at `depth_mm` that projects to `pixel`."""
        return np.asarray(np.append((pixel - self.centre) / self.focal_px, 1.0) * depth_mm)

    def disc(self, radius_px: float) -> Field:
        """A centred disc, clipped by the picture."""
        x, y = self.centre.tolist()
        return Field.clipped(Box(0, 0, self.width, self.height), Circle(x, y, radius_px))

    @property
    def rays(self) -> Floats:
        """Each pixel's unit ray: float32, (3, height, width). Shared: do not write to it."""
        return _rays(self)


@lru_cache(maxsize=4)
def _rays(camera: Camera) -> Floats:
    y, x = np.indices((camera.height, camera.width))
    rays = np.stack([x - camera.centre[0], y - camera.centre[1], np.full(x.shape, camera.focal_px)])
    return np.asarray(rays / np.linalg.norm(rays, axis=0), np.float32)
