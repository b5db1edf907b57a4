"""Vanishing points are compared as angles between rays, since they may lie at any distance."""

from collections.abc import Sequence

import numpy as np

from rtseg.synth.camera import Camera
from rtseg.tools.estimates import Ray, angle_deg, normalised
from rtseg.tools.tool import Point, Tool


def ray_of(point: Point, width: int, height: int) -> Ray:
    """Through the synthetic data's camera, which also stands in for a real one."""
    return normalised(*Camera(width, height).lift(np.array(point), 1.0).tolist())


def change_deg(before: Tool, after: Tool, width: int, height: int) -> list[float]:
    """One angle, or none if either has no point."""
    points = before.vanishing_point, after.vanishing_point
    rays = [ray_of(point, width, height) for point in points if point is not None]
    return [angle_deg(*rays)] if len(rays) == 2 else []


def median_and_tail(errors: Sequence[float]) -> str:
    if not errors:
        return "–"
    median, tail = np.percentile(errors, [50, 95])
    return f"{median:.2f} / {tail:.1f}"
