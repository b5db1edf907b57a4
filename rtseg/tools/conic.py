"""The `conic` method: a network scores the line fits, then searches about the best of them."""

import math
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtseg.arrays import Floats
from rtseg.engines import load_engine
from rtseg.tools.canvas import Canvas
from rtseg.tools.conic_inputs import (
    PICTURE_SIDE,
    TOLERANCES_DEG,
    candidate_input,
    outline_input,
    picture_input,
)
from rtseg.tools.conic_model import CANDIDATES, ConicModel
from rtseg.tools.estimates import (
    CONFIDENT_DEG,
    MAX_PROPOSALS,
    Estimate,
    Ray,
    angle_deg,
    fit_estimates,
)
from rtseg.tools.silhouettes import Silhouette
from rtseg_engines import Engine

# Each round tries the best candidate so far, moved by these many degrees.
SEARCH_DEG = ((-14, -7, -3, 3, 7, 14), (-2.6, -1.6, -0.8, 0.8, 1.6, 2.6))
SURE, CLOSE_DEG = 0.9, 2.5  # the search stops at these odds of being this close
SHARP_FIT_DEG = 0.4  # a fit as close as this is finer than the network can see
TRACK_SPREAD_DEG = 8.0


class Scored(NamedTuple):
    estimate: Estimate
    odds: list[float]
    score: float  # how many of the tolerances it is expected to meet


def conic_engine(folder: Path | None = None) -> Engine:
    """A user's folder is read afresh, since it may have been trained again."""
    return _shipped_engine() if folder is None else _engine_of(ConicModel.load(folder))


@cache
def _shipped_engine() -> Engine:
    return _engine_of(ConicModel.load())


def _engine_of(model: ConicModel) -> Engine:
    """On the CPU even beside a GPU: the network is smaller than a round trip to one."""
    return load_engine(model.network, "cpu")


class ConicSearch:
    """Finds the vanishing points of one frame's tools."""

    def __init__(self, engine: Engine, levels: Floats, canvas: Canvas) -> None:
        self._engine, self._canvas = engine, canvas
        self._picture = np.zeros((1, 1, PICTURE_SIDE, PICTURE_SIDE), np.float32)
        drawn = picture_input(levels)
        self._picture[0, 0, : drawn.shape[0], : drawn.shape[1]] = drawn

    def estimate(
        self,
        tool: Silhouette,
        expected: Ray | None = None,
        rounds: tuple[tuple[float, ...], ...] = SEARCH_DEG,
    ) -> Estimate | None:
        """`expected` comes from the tool's track, which then does the fine rounds' work."""
        candidates = fit_estimates(tool, self._canvas, CANDIDATES if expected else MAX_PROPOSALS)
        if not candidates:
            return None
        outline = outline_input(tool)
        best = self._best(candidates, tool, outline, expected)
        for shifts in () if expected else rounds:
            is_sure = best.odds[TOLERANCES_DEG.index(CLOSE_DEG)] > SURE
            if is_sure or best.estimate.sigma_deg < SHARP_FIT_DEG:
                break
            moved = [best.estimate.shifted(degrees, self._canvas) for degrees in shifts]
            best = max(best, self._best(moved, tool, outline, None), key=attrgetter("score"))
        best.estimate.confidence = best.odds[TOLERANCES_DEG.index(CONFIDENT_DEG)]
        return best.estimate

    def odds(self, outline: Floats, candidates: list[list[float]]) -> list[list[float]]:
        """For each candidate, the probability that it is within each of TOLERANCES_DEG."""
        padding = candidates[:1] * (-len(candidates) % CANDIDATES)
        batches = np.array(candidates + padding, np.float32)
        logits = [
            self._engine(self._picture, outline[None], batch)[0]
            for batch in batches.reshape(-1, 1, CANDIDATES, batches.shape[1])
        ]
        odds: list[list[float]] = (np.tanh(np.concatenate(logits) / 2) / 2 + 0.5).tolist()
        return odds[: len(candidates)]

    def _best(
        self, candidates: list[Estimate], tool: Silhouette, outline: Floats, expected: Ray | None
    ) -> Scored:
        inputs = [candidate_input(candidate, tool, self._canvas) for candidate in candidates]
        scored = (
            Scored(candidate, odds, sum(odds) + _agreement(candidate.ray, expected))
            for candidate, odds in zip(candidates, self.odds(outline, inputs), strict=True)
        )
        return max(scored, key=attrgetter("score"))


def _agreement(ray: Ray, expected: Ray | None) -> float:
    """Up to one tolerance more, for a candidate that agrees with the tool's track."""
    return math.exp(-((angle_deg(ray, expected) / TRACK_SPREAD_DEG) ** 2) / 2) if expected else 0
