"""The two sides of a segment, fitted closely to a tool's outline."""

from typing import NamedTuple

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.plane import as_pairs
from rtseg.tools.proposals import Proposal
from rtseg.tools.silhouettes import Silhouette

ROUNDS = 4
END_TRIM = 4.0  # a side starts to curve before its outline leaves the line
CORRELATION = 10.0  # outline points this close together err together
MIN_TANGENT_COSINE = 0.75


class Side(NamedTuple):
    centre: complex
    direction: complex  # towards the tip
    half_length: float
    support: float  # how many outline points lie on it
    slope_variance: float

    @property
    def ends(self) -> tuple[complex, complex]:
        half = self.direction * self.half_length
        return self.centre - half, self.centre + half


def fit_sides(proposals: list[Proposal], tool: Silhouette) -> list[tuple[Side, Side]]:
    """Least squares on every side at once, each round without the points that stray from the last."""
    rows = [
        (
            line.start,
            line.direction,
            s.base + s.axis * (start + stop) / 2,
            s.axis,
            stop - start,
            near,
        )
        for s, start, stop, near in proposals
        for line in (s.ahead, s.back)
    ]
    centre, direction, middle, axis, span, tolerance = np.array(rows).T
    x, y = tool.points.real, tool.points.imag
    terms = np.array([x, y, x * x - y * y, 2 * x * y, x * x + y * y, np.ones_like(x)])
    # Averaging away the pixel steps shows where the outline really leaves a line.
    smooth = cv2.blur(terms[[0, 1, 5]], (5, 1), borderType=cv2.BORDER_REPLICATE).astype(np.float32)
    allowed = _distances(middle, axis, smooth) < (span.real[:, None] / 2 - END_TRIM).astype(
        np.float32
    )
    allowed &= as_pairs(direction) @ as_pairs(tool.tangents).T > MIN_TANGENT_COSINE
    limit = tolerance.real
    for _ in range(ROUNDS):
        near = _distances(centre, direction * 1j, smooth) < limit[:, None].astype(np.float32)
        sums = (near & allowed).astype(float) @ terms.T
        count = sums[:, 5]
        means = sums / (sums[:, 5:] + 1e-12)
        mean, mean_square, norm = means.view(complex).T
        spread = mean_square - mean * mean  # its angle is twice the line's
        stretch = np.abs(spread)
        variance = np.abs(norm.real - np.abs(mean) ** 2 - stretch) / 2
        seen = stretch > 2
        centre = np.where(seen, mean, centre)
        turn = np.sqrt(spread / ((stretch + 1e-12) * direction * direction))
        direction = np.where(seen, direction * turn, direction)
        limit = 1.2 * np.sqrt(variance) + 0.05 + variance
    slope_variance = np.minimum((variance + 0.003) * CORRELATION / (count * stretch + 1e-3), 0.01)
    direction[1::2] *= -1
    columns = (centre, direction, np.sqrt(3 * stretch), count, slope_variance)
    sides = list(map(Side, *(column.tolist() for column in columns)))
    return list(zip(sides[::2], sides[1::2], strict=True))


def _distances(origin: Floats, direction: Floats, homogeneous: Floats) -> Floats:
    """Of every point from each origin, measured along its direction."""
    rows = [direction.real, direction.imag, -(origin * direction.conj()).real]
    return np.asarray(np.abs(np.array(rows, np.float32).T @ homogeneous))
