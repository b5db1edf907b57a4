"""A calibrated camera: its pinhole matrix and its lens."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rtseg.arrays import Floats
from rtseg.errors import InputError

WIDEST_RADIUS = 3.0  # in focal lengths: 72 degrees off the axis


@dataclass(frozen=True)
class Calibration:
    """An ideal pixel is where the same matrix would show a point through a perfect lens."""

    name: str
    focal: complex  # fx + i·fy
    principal: complex
    distortion: tuple[float, ...]  # in OpenCV's order, padded to 12
    fisheye: bool
    size: tuple[int, int] | None  # of the pictures that it was measured on

    def for_frame(self, width: int, height: int) -> Calibration:
        """The same camera, if its pictures were only resized."""
        if self.size is None:
            x, y = self.principal.real / width, self.principal.imag / height
            if max(abs(x - 0.5), abs(y - 0.5)) > 0.15:
                raise InputError(
                    f"{self.name} gives no picture size, and its centre does not fit a "
                    f"{width}x{height} picture: add image_width and image_height to it."
                )
            return replace(self, size=(width, height))
        scale = width / self.size[0]
        if abs(self.size[1] * scale - height) > 2:
            raise InputError(
                f"{self.name} is for {self.size[0]}x{self.size[1]} pictures, and {width}x{height} "
                "is another shape: calibrate on pictures like these."
            )
        principal = (self.principal + 0.5 + 0.5j) * scale - 0.5 - 0.5j
        return replace(self, focal=self.focal * scale, principal=principal, size=(width, height))

    def distort(self, ideal: Floats) -> Floats:
        """Ideal pixels as the lens shows them; complex, of any shape.

        A lens model is nonsense outside the picture, so there the scale stays as it is at the rim.
        """
        offset = ideal - self.principal
        normal = offset.real / self.focal.real + 1j * (offset.imag / self.focal.imag)
        beyond = np.maximum(np.abs(normal) / self._rim, 1)
        bent = self._bent(normal / beyond) * beyond
        return np.asarray(
            self.principal + bent.real * self.focal.real + 1j * self.focal.imag * bent.imag
        )

    def direction(self, point: complex, w: float) -> tuple[float, float, float]:
        """The unit direction in camera coordinates that vanishes at a homogeneous ideal pixel."""
        offset = point - self.principal * w
        ray = np.array([offset.real / self.focal.real, offset.imag / self.focal.imag, w])
        x, y, z = (ray / np.linalg.norm(ray)).tolist()
        return x, y, z

    @cached_property
    def _rim(self) -> float:
        """The ideal radius where the picture ends, or where the model folds back before that."""
        width, height = self.size or (0, 0)
        x, y = self.principal.real, self.principal.imag
        corner = np.hypot(max(x, width - x) / self.focal.real, max(y, height - y) / self.focal.imag)
        radii = np.linspace(0, WIDEST_RADIUS, 301)[1:]
        shown = np.abs(self._bent(radii + 0j))
        ended = (shown[:-1] > corner) | (np.diff(shown) <= 0)
        return float(radii[np.append(ended, True).argmax()])

    def _bent(self, normal: Floats) -> Floats:
        x, y = normal.real, normal.imag
        r2 = x * x + y * y
        if self.fisheye:
            radius = np.sqrt(r2) + 1e-12
            angle = np.arctan(radius)
            return np.asarray(
                normal * angle / radius * np.polyval([*self.distortion[3::-1], 1], angle**2)
            )
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = self.distortion
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        tangential = 2 * normal * (p2 * x + p1 * y) + r2 * complex(p2, p1)
        return np.asarray(
            normal * radial + tangential + r2 * (complex(s1, s3) + r2 * complex(s2, s4))
        )
