"""Tools from frame to frame: ids that last, and steadier tips and vanishing points."""

import itertools
import math
from collections import deque
from dataclasses import dataclass, replace

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.canvas import TYPICAL_SIDE, Canvas
from rtseg.tools.estimates import Estimate, Ray, cosine_between, heading, turned
from rtseg.tools.plane import as_pairs, dot, unit
from rtseg.tools.silhouettes import Silhouette

MEMORY_S = 1.0  # a tool that is hidden for longer comes back with a new id
MAX_TRACKS = 16
MAX_COST = 60.0
FLIP_COST = 25.0
APART_COST = 90.0  # of two hulls that do not overlap
HEADING_MEMORY_S = 0.4  # the longest that a tool may seem to point backwards and be disbelieved
TIMED_FRAMES = 8  # the rate is taken over these, since frames come in bursts and are dropped
TURNED_COSINE = -0.5
SAME_HEADING_COSINE = 0.9  # a point that lies near the tool swings its heading when it is smoothed
HULL_STEP = 6  # outline points
TIP_NOISE = 2.0  # a tip that moves further than this between frames is not smoothed at all
TILT_DRIFT = 150.0  # how fast the variance of the tilt rate grows, in degrees² / s³
DOUBT_DEG = 12.0  # the error expected of a point with no confidence
CONFIDENCE_GAIN = 0.3
OUTLIER_SIGMAS = 3.0
MAX_OUTLIERS = 3


@dataclass(eq=False)
class TiltFilter:
    """A constant-velocity Kalman filter on the tool's tilt, away from the camera.

    A mask gives a tool's heading in the picture sharply, so that is never smoothed and never lags.
    The tilt comes from the small angle between two sides, and holds nearly all of the noise.
    """

    ray: Ray
    time_s: float
    variance: float
    confidence: float
    rate: float = 0.0
    covariance: float = 0.0
    rate_variance: float = 200.0
    outliers: int = 0

    def update(self, estimate: Estimate, noise: float, time_s: float, canvas: Canvas) -> Estimate:
        step = time_s - self.time_s
        drift = TILT_DRIFT * step
        self.variance += step * (2 * self.covariance + step * (self.rate_variance + drift / 3))
        self.covariance += step * (self.rate_variance + drift / 2)
        self.rate_variance += drift
        away = estimate.away_from((estimate.sides[0].centre + estimate.sides[1].centre) / 2, canvas)
        before = math.atan2(cosine_between(self.ray, away), cosine_between(self.ray, estimate.ray))
        surprise = -math.degrees(before) - self.rate * step
        # An outlier is weighted down until it is no longer one.
        total = max(self.variance + noise, (surprise / OUTLIER_SIGMAS) ** 2)
        self.outliers = self.outliers + 1 if total > self.variance + noise else 0
        gain, rate_gain = self.variance / total, self.covariance / total
        self.rate += rate_gain * surprise
        self.rate_variance -= rate_gain * self.covariance
        self.covariance *= 1 - gain
        self.variance *= 1 - gain
        self.ray, self.time_s = turned(estimate.ray, away, (gain - 1) * surprise), time_s
        self.confidence += CONFIDENCE_GAIN * (estimate.confidence - self.confidence)
        return replace(estimate, ray=self.ray, confidence=self.confidence)


@dataclass(frozen=True, eq=False)
class Pose:
    """Places are measured from the frame's middle, so they outlast a change in the field."""

    base: complex
    far: complex
    hull: Floats

    @classmethod
    def of(cls, tool: Silhouette, canvas: Canvas) -> Pose:
        rim = _centred(np.concatenate(tool.rims)[::HULL_STEP], canvas)
        hull = cv2.convexHull(as_pairs(rim))
        return cls(_centred(tool.base, canvas), _centred(tool.far, canvas), hull)

    @property
    def axis(self) -> complex:
        return unit(self.far - self.base)

    def cost(self, later: Pose) -> float:
        """The ends follow a thin tool that moves fast, and the hull a near one with vague ends."""
        return min(
            self._distance(later.base, later.far),
            self._distance(later.far, later.base) + FLIP_COST,
            APART_COST * (1 - self._overlap(later)),
        )

    def _distance(self, base: complex, far: complex) -> float:
        """Occlusion moves a tool's ends along its axis, so that counts for little."""
        axis = self.axis
        moves = (base - self.base) / axis, (far - self.far) / axis
        turn = abs(unit(far - base) - axis)
        return sum(0.2 * abs(move.real) + 0.5 * abs(move.imag) for move in moves) + 25 * turn

    def _overlap(self, other: Pose) -> float:
        shared, _ = cv2.intersectConvexConvex(self.hull, other.hull)
        return 2 * shared / (cv2.contourArea(self.hull) + cv2.contourArea(other.hull) + 1)


@dataclass(eq=False)
class Track:
    id: int
    time_s: float
    pose: Pose
    tip: complex | None = None
    tilt: TiltFilter | None = None
    lead: int = 1  # how many more frames have shown it this way round than the other
    has_open_jaws: bool = False

    @property
    def expected(self) -> Ray | None:
        return self.tilt.ray if self.tilt else None

    def move_to(self, tool: Silhouette, pose: Pose, canvas: Canvas, most_lead: int) -> Silhouette:
        """`tool`, the way round that it has been. Where both ends touch the field's edge, or
        neither does, one frame may not show which is the tip."""
        self.lead = min(self.lead, most_lead)
        if tool.is_anchored:
            self.lead = most_lead
        elif dot(pose.axis, self.pose.axis) > TURNED_COSINE:
            self.lead += 1
        elif self.lead:
            self.lead -= 1
            tool = tool.reversed()
            pose = Pose.of(tool, canvas)
        else:
            self.lead = 1
        self.pose = pose
        return tool

    def steady_tip(self, tip: complex, canvas: Canvas) -> complex:
        seen = _centred(tip, canvas)
        step = 0 if self.tip is None else seen - self.tip
        held = step * max(0.7 - 0.7 * abs(step) / TIP_NOISE, 0)
        self.tip = seen - held
        return tip - held * canvas.focal / (TYPICAL_SIDE / 2)

    def steady_point(self, estimate: Estimate, canvas: Canvas) -> Estimate:
        noise = (estimate.sigma_deg + 0.1) ** 2 + (DOUBT_DEG * (1 - estimate.confidence)) ** 2
        if self.tilt and self.time_s - self.tilt.time_s < MEMORY_S:
            filtered = self.tilt.update(estimate, noise, self.time_s, canvas)
            centre = estimate.sides[0].centre
            held, seen = (heading(centre, each.ray, canvas) for each in (filtered, estimate))
            if self.tilt.outliers < MAX_OUTLIERS and dot(held, seen) > SAME_HEADING_COSINE:
                return filtered
        self.tilt = TiltFilter(estimate.ray, self.time_s, noise, estimate.confidence)
        return estimate


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = itertools.count(1)
        self._times_s: deque[float] = deque(maxlen=TIMED_FRAMES)

    def forget(self) -> None:
        """Drop every track. Their ids are not given out again."""
        self._tracks = []

    def follow(
        self, tools: list[Silhouette], canvas: Canvas, time_s: float
    ) -> tuple[list[Silhouette], list[Track]]:
        """The tools as their tracks have them, and those tracks. The closest are matched first."""
        tools = tools.copy()
        self._tracks = [track for track in self._tracks if 0 <= time_s - track.time_s <= MEMORY_S]
        if not self._tracks:  # as after a seek, which says nothing of the rate
            self._times_s.clear()
        self._times_s.append(time_s)
        rate = (len(self._times_s) - 1) / max(time_s - self._times_s[0], 1e-3)
        most_lead = int(round(HEADING_MEMORY_S * rate, 1))
        poses = [Pose.of(tool, canvas) for tool in tools]
        pairs = [
            (cost + 20 * (time_s - track.time_s), index, track)
            for index, pose in enumerate(poses)
            for track in self._tracks
            if (cost := track.pose.cost(pose)) < MAX_COST
        ]
        matched: dict[int, Track] = {}
        for _, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if index not in matched and track not in matched.values():
                matched[index], track.time_s = track, time_s
                tools[index] = track.move_to(tools[index], poses[index], canvas, most_lead)
        for index, pose in enumerate(poses):
            if index not in matched:
                matched[index] = Track(next(self._ids), time_s, pose)
                self._tracks.append(matched[index])
        self._tracks = sorted(self._tracks, key=lambda track: -track.time_s)[:MAX_TRACKS]
        return tools, [matched[index] for index in range(len(tools))]


def _centred[Places: (complex, Floats)](place: Places, canvas: Canvas) -> Places:
    centred: Places = (place - canvas.principal) / canvas.focal * (TYPICAL_SIDE / 2)
    return centred
