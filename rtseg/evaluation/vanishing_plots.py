"""The figures of a vanishing-point report."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rtseg.evaluation.report import Plot
from rtseg.evaluation.vanishing_trials import Trial, Trials

COLOURS = {"conic": "#0072b2", "lines": "#d55e00", "triangle": "#009e73"}
PERCENTILES = (50, 95, 100)


def vanishing_plots(trials: Trials) -> list[Plot]:
    legend = "The median, 95th-percentile and worst case of each set. The cross is the truth."
    return [
        Plot("Cumulative error", _curves(trials), "The share of pictures within each angle."),
        Plot("Examples of the conic method", _examples(trials["conic"]), legend),
    ]


def _curves(trials: Trials) -> Figure:
    figure = Figure((11, 6), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for panel, name in zip(panels.flat, trials["conic"], strict=True):
        for method, sets in trials.items():
            panel.ecdf(
                [max(t.error_deg, 0.02) for t in sets[name]], label=method, color=COLOURS[method]
            )
        panel.set(title=name, xscale="log", xlim=(0.02, 90))
        panel.xaxis.set_major_formatter("{x:g}°")
        panel.grid(alpha=0.3)
    panels[0, 0].legend()
    return figure


def _examples(sets: dict[str, list[Trial]]) -> Figure:
    figure = Figure((11, 6.4), layout="constrained")
    panels = figure.subplots(len(PERCENTILES), len(sets))
    for column, (name, trials) in zip(panels.T, sets.items(), strict=True):
        ranked = sorted(trials, key=lambda trial: trial.error_deg)
        for panel, percentile in zip(column, PERCENTILES, strict=True):
            trial = ranked[(len(ranked) - 1) * percentile // 100]
            _draw(panel, trial)
            panel.set_title(f"{name}: {trial.error_deg:.1f}°", fontsize=9)
    return figure


def _draw(panel: Axes, trial: Trial) -> None:
    sample, tool = trial.sample, trial.tool
    panel.imshow(0.2 * sample.visible + 0.5 * sample.mask, cmap="gray", vmin=0, vmax=1)
    panel.set(autoscale_on=False, xticks=[], yticks=[])
    x, y, w = sample.tools[0].vanishing_point
    if w:
        panel.plot(x / w, y / w, "+", color="yellow")
    if tool:
        for base, end in tool.sides:
            panel.plot(
                *np.transpose([base, end, tool.vanishing_point or end]), color="cyan", lw=0.8
            )
        panel.plot(*tool.tip, ".", color=COLOURS["lines"])
