"""A run's figures, in constant memory."""

import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate

BIN_RATIO = 1.005  # percentiles are exact to this


class Meter:
    """Safe to use from several threads."""

    def __init__(self) -> None:
        self.results = 0
        self._lock = threading.Lock()
        self._first_s = self._last_s = self._worst_ms = 0.0
        self._latency_bins: Counter[int] = Counter()
        self._stage_ms: defaultdict[str, float] = defaultdict(float)
        self._stage_calls: Counter[str] = Counter()

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start_s = time.perf_counter()
        yield
        with self._lock:
            self._stage_ms[stage] += (time.perf_counter() - start_s) * 1000
            self._stage_calls[stage] += 1

    def count(self, latency_ms: float | None) -> None:
        with self._lock:
            self._last_s = time.perf_counter()
            self._first_s = self._first_s or self._last_s
            self.results += 1
            if latency_ms is not None:
                self._worst_ms = max(self._worst_ms, latency_ms)
                self._latency_bins[math.ceil(math.log(max(latency_ms, 0.01), BIN_RATIO))] += 1

    def fps(self, stage: str, workers: int) -> float:
        """From the first result to the last, and at most what `workers` can keep up in `stage`:
        the few results of a short run may all come at once."""
        if self.results < 2:
            return 0.0
        period_s = (self._last_s - self._first_s) / (self.results - 1)
        least_period_s = self._stage_ms.get(stage, 0) / 1000 / workers / self.results
        return round(1 / max(period_s, least_period_s), 2)

    def latency_ms(self) -> dict[str, float]:
        with self._lock:
            bins = sorted(self._latency_bins)
            below = list(accumulate(self._latency_bins[index] for index in bins))

        def percentile(share: float) -> float:
            reached = (
                b for b, count in zip(bins, below, strict=True) if count >= share * below[-1]
            )
            return round(min(BIN_RATIO ** next(reached, 0), self._worst_ms), 2)

        shares = {"p50": 0.5, "p95": 0.95, "p99": 0.99, "max": 1.0}
        return {name: percentile(share) for name, share in shares.items()}

    def stages_ms(self) -> dict[str, float]:
        """The mean wall-clock time of a call, which includes waiting for a core."""
        with self._lock:
            return {
                name: round(ms / self._stage_calls[name], 3) for name, ms in self._stage_ms.items()
            }
