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

    def trimmed_to(self, points: Floats) -> Side:
        """Its length comes from its points' spread, which overshoots if they lie in two clumps."""
        along = ((points - self.centre) / self.direction).real
        start = max(float(along.min()), -self.half_length)
        stop = max(min(float(along.max()), self.half_length), start)
        centre = self.centre + self.direction * (start + stop) / 2
        return self._replace(centre=centre, half_length=(stop - start) / 2)


def fit_sides(proposals: list[Proposal], tool: Silhouette) -> list[tuple[Side, Side]]:
    """Least squares on every side at once, each round without the strays of the last."""
    rows = [
        (line.start, line.direction, near, *_stretch(segment.base, segment.axis, start, stop))
        for segment, start, stop, near in proposals
        for line in (segment.ahead, segment.back)
    ]
    centre, proposed, limit, middle, per_reach = np.array(rows).T
    points = tool.points
    terms = np.array([points, points * points, points * points.conj() + 1j]).T.copy().view(float)
    # Averaging away the pixel steps shows where the outline really leaves a line.
    smooth = cv2.blur(as_pairs(points), (1, 5), borderType=cv2.BORDER_REPLICATE).T
    allowed = _within(middle, per_reach, smooth)
    allowed &= as_pairs(proposed) @ as_pairs(tool.tangents).T > MIN_TANGENT_COSINE
    direction = proposed
    for _ in range(ROUNDS):
        near = _within(centre, direction * 1j / limit, smooth)
        sums = (near & allowed).astype(float) @ terms
        mean, mean_square, norm = (sums / (sums[:, 5:] + 1e-12)).view(complex).T
        spread = mean_square - mean * mean  # its angle is twice the line's
        stretch = np.abs(spread)
        variance = np.abs(norm.real - np.abs(mean) ** 2 - stretch) / 2
        seen = stretch > 2
        centre = np.where(seen, mean, centre)
        direction = np.where(seen, np.sqrt(spread / (stretch + 1e-12)), direction)
        limit = 1.2 * np.sqrt(variance) + 0.05 + variance
    support = sums[:, 5]
    slope_variance = np.minimum((variance + 0.003) * CORRELATION / (support * stretch + 1e-3), 0.01)
    direction *= np.sign((direction / proposed).real)
    direction[1::2] *= -1
    columns = (centre, direction, np.sqrt(3 * stretch), support, slope_variance)
    sides = list(map(Side, *[column.tolist() for column in columns], strict=True))
    return list(zip(sides[::2], sides[1::2], strict=True))


def _stretch(base: complex, axis: complex, start: float, stop: float) -> tuple[complex, complex]:
    """A stretch of an axis, in the form that `_within` takes."""
    return base + axis * (start + stop) / 2, axis / max((stop - start) / 2 - END_TRIM, 1)


def _within(origins: Floats, gauges: Floats, points: Floats) -> Floats:
    """For each origin and point: is the step between them, dotted with the gauge, below 1?"""
    measured = as_pairs(gauges) @ points
    measured -= (origins * gauges.conj()).real.astype(np.float32)[:, None]
    return np.asarray(np.abs(measured, out=measured) < 1)
