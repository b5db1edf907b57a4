"""What the conic network reads, in training and in use."""

import math

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.canvas import LONGEST_SIDE, Canvas
from rtseg.tools.estimates import Estimate, Ray, heading, homogeneous
from rtseg.tools.plane import as_pairs, dot
from rtseg.tools.silhouettes import Silhouette

TOLERANCES_DEG = (1.0, 2.5, 5.0, 10.0, 20.0)  # it gives the odds that a candidate is within each
PLACES = 40
FIT_FEATURES = 18
LENGTH_UNIT = 64.0
PICTURE_SIDE = LONGEST_SIDE // 2
_SHARES = (np.arange(PLACES) + 0.5) / PLACES


def picture_input(levels: Floats) -> Floats:
    """The mask, blurred and halved, so that a sample tells how far the outline is: 0 to 4."""
    _, mask = cv2.threshold(levels, 127, 255, cv2.THRESH_BINARY)
    return np.multiply(cv2.pyrDown(mask), 1 / 64, dtype=np.float32)


def outline_input(tool: Silhouette) -> Floats:
    """(PLACES, 8): places in the picture, their distances from both ends, and two vectors.

    Dotted with a direction, those give how far ahead and how far aside the tool's far end is.
    """
    places = tool.points[(_SHARES * len(tool.points)).astype(int)]
    to_far = (tool.far - places) / LENGTH_UNIT
    reaches = np.abs(to_far) + 1j / LENGTH_UNIT * np.abs(places - tool.base)
    return as_pairs(np.array([places / 2, reaches, to_far, 4j * to_far]).T.ravel()).reshape(
        PLACES, 8
    )


def bare_candidate(ray: Ray, tool: Silhouette, canvas: Canvas) -> list[float]:
    """A candidate that no line fit stands behind: its homogeneous point, and where it lies."""
    point, w = homogeneous(ray, canvas)
    if dot(point - tool.base * w, tool.far - tool.base) < 0:
        point, w = -point, -w
    nearness = math.atan2(LENGTH_UNIT * w, abs(point - tool.far * w))
    return [point.real, point.imag, 2 * w, 2 * nearness] + [0.0] * (FIT_FEATURES - 1)


def candidate_input(estimate: Estimate, tool: Silhouette, canvas: Canvas) -> list[float]:
    """3 + FIT_FEATURES numbers: the same, with what the line fit knows."""
    one, other = estimate.sides
    (base, tip), (other_base, other_tip) = one.ends, other.ends
    axis = heading(one.centre, estimate.ray, canvas)
    tips = sorted((dot(tool.far - tip, axis), dot(tool.far - other_tip, axis)))
    bases = sorted((dot(base - tool.base, axis), dot(other_base - tool.base, axis)))
    supports = sorted((one.support, other.support))
    return [
        *bare_candidate(estimate.ray, tool, canvas)[:4],
        1.0,
        math.log(estimate.sigma_deg + 0.05) / 2,
        math.asinh(estimate.shift_deg),
        math.log1p(abs(estimate.shift_deg) / (estimate.sigma_deg + 0.1)),
        *(math.asinh(length / 16) for length in (*tips, *bases, *supports)),
        math.log(estimate.segment.width / 16),
        math.log(abs(tool.far - tool.base) / 100 + 0.1),
        3 * (supports[0] + supports[1]) / len(tool.points) - 1,
        math.asinh(10 * (one.direction / other.direction).imag),
        4 * estimate.segment.fill - 4,
        math.asinh(canvas.clearance_at(tool.base) / 16),
        math.asinh(canvas.clearance_at((tip + other_tip) / 2) / 16) - 1,
    ]
