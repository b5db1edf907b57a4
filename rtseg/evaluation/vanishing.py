"""Score the three vanishing-point methods on synthetic tools."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from rtseg.evaluation.angles import median_and_tail
from rtseg.evaluation.report import Plot
from rtseg.evaluation.vanishing_ablation import CONTROLS, PARTS, ablated_errors
from rtseg.evaluation.vanishing_motion import several_tools_table, tracking_table
from rtseg.evaluation.vanishing_trials import SETS, Trials, run_trial
from rtseg.table import Table
from rtseg.tools.estimates import CONFIDENT_DEG
from rtseg.tools.finder import METHODS, ToolFinder

UNITS = "Degrees, median / 95th percentile."
PUBLISHED = ["21", "22", "75"]
CONFIDENCE_BANDS = (0.0, 0.3, 0.6, 0.8, 0.95, 1.0)


def vanishing_report(
    count: int = 1000,
    seed: int = 0,
    plots: bool = False,
    model: Path | None = None,
    track: Callable[[Iterable[int], str, int], Iterable[int]] = lambda items, label, total: items,
) -> list[Table | Plot]:
    """Tables, and figures if asked, from `count` new pictures a set. `track` shows progress."""
    rng = np.random.default_rng(seed)
    finders = {method: ToolFinder(method, conic_model=model) for method in METHODS}
    trials: Trials = {method: {name: [] for name in SETS} for method in METHODS}
    ablated: dict[str, list[dict[str, float]]] = {name: [] for name in SETS}
    for _ in track(range(count), "Scoring vanishing points", count):
        for name, generate in SETS.items():
            sample = generate(rng)
            for method, finder in finders.items():
                trials[method][name].append(run_trial(finder, sample))
            ablated[name].append(ablated_errors(sample, model))

    def compared(title: str, variants: Iterable[str], note: str) -> Table:
        rows = [
            [variant, *(median_and_tail([e[variant] for e in ablated[name]]) for name in SETS)]
            for variant in variants
        ]
        return Table(title, ["", *SETS], rows, f"{UNITS} {note}".strip())

    sections: list[Table | Plot] = [
        _accuracy(trials, count),
        compared("What the network adds", PARTS, ""),
        compared("Cross-test", CONTROLS, "Three networks, each trained for the same few steps."),
        _confidence(trials),
        several_tools_table(count, rng, model),
        tracking_table(count, rng, model),
    ]
    if plots:
        from rtseg.evaluation.vanishing_plots import vanishing_plots

        sections += vanishing_plots(trials)
    return sections


def _accuracy(trials: Trials, count: int) -> Table:
    rows = [
        [
            method,
            *(median_and_tail([trial.error_deg for trial in each]) for each in sets.values()),
            f"{np.median([trial.cpu_ms for each in sets.values() for trial in each]):.2f}",
        ]
        for method, sets in trials.items()
    ]
    rows.append(["published", *PUBLISHED, *["–"] * (len(SETS) + 1 - len(PUBLISHED))])
    note = (
        f"{UNITS} {count} pictures a set; no point counts as 90. The time is from mask to result, "
        "untracked. The published figure is the error that few of its predictions exceed."
    )
    return Table("Vanishing-point error", ["Method", *SETS, "CPU ms a tool"], rows, note)


def _confidence(trials: Trials) -> Table:
    rows = []
    for method, sets in trials.items():
        found = [(t.tool.confidence, t.error_deg) for each in sets.values() for t in each if t.tool]
        confidence, errors_deg = np.array(found).T
        band = np.digitize(confidence, CONFIDENCE_BANDS[1:-1])
        hits = [
            errors_deg[band == index] < CONFIDENT_DEG for index in range(len(CONFIDENCE_BANDS) - 1)
        ]
        rows.append(
            [method, *(f"{hit.mean():.0%} of {len(hit)}" if len(hit) else "–" for hit in hits)]
        )
    header = ["Confidence", *(f"{low:g}–{high:g}" for low, high in pairwise(CONFIDENCE_BANDS))]
    note = f"The share of points within {CONFIDENT_DEG:g} degrees of the truth, over all sets."
    return Table("Confidence against error", header, rows, note)
