"""The `conic` method: a network scores the line fits, then searches about the best of them."""

import math
from functools import cache
from pathlib import Path

import numpy as np

import rtseg_engines
from rtseg.arrays import Floats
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

# Each round moves the best candidate so far by these many degrees, both ways.
SEARCH_DEG = ((3.0, 7.0, 14.0), (0.8, 1.6, 2.6))
SURE = 0.9  # odds of being within 2.5 degrees at which the search stops
TRACK_BONUS = 1.0  # in tolerances met, for a candidate that agrees with the tool's track
TRACK_SPREAD_DEG = 8.0


@cache
def conic_engine(folder: Path | None = None) -> rtseg_engines.Engine:
    """On the CPU even beside a GPU: the network is smaller than a round trip to one."""
    return rtseg_engines.load(ConicModel.load(folder).network, "cpu")


class ConicSearch:
    """Finds the vanishing points of one frame's tools."""

    def __init__(self, engine: rtseg_engines.Engine, levels: Floats, canvas: Canvas) -> None:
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
        _, sureness, best = top = max(self._scored(candidates, tool, outline, expected), key=_score)
        for shifts in rounds if expected is None else ():
            if sureness > SURE:
                break
            moved = [
                best.shifted(sign * shift, self._canvas) for shift in shifts for sign in (1, -1)
            ]
            _, sureness, best = top = max(
                top, *self._scored(moved, tool, outline, None), key=_score
            )
        return best

    def odds(self, outline: Floats, candidates: list[list[float]]) -> list[list[float]]:
        """For each candidate, the probability that it is within each of TOLERANCES_DEG."""
        batches = np.array(
            candidates + candidates[:1] * (-len(candidates) % CANDIDATES), np.float32
        )
        logits = [
            self._engine(self._picture, outline[None], batch)[0]
            for batch in batches.reshape(-1, 1, CANDIDATES, batches.shape[1])
        ]
        odds: list[list[float]] = (np.tanh(np.concatenate(logits) / 2) / 2 + 0.5).tolist()
        return odds[: len(candidates)]

    def _scored(
        self, candidates: list[Estimate], tool: Silhouette, outline: Floats, expected: Ray | None
    ) -> list[tuple[float, float, Estimate]]:
        inputs = [candidate_input(candidate, tool, self._canvas) for candidate in candidates]
        scored = []
        for candidate, odds in zip(candidates, self.odds(outline, inputs), strict=True):
            candidate.confidence = odds[TOLERANCES_DEG.index(CONFIDENT_DEG)]
            score = sum(odds)
            if expected:
                distance = angle_deg(candidate.ray, expected) / TRACK_SPREAD_DEG
                score += TRACK_BONUS * math.exp(-distance * distance / 2)
            scored.append((score, odds[1], candidate))
        return scored


def _score(entry: tuple[float, float, Estimate]) -> float:
    return entry[0]
