"""The figures of a segmentation report."""

import numpy as np
from matplotlib.figure import Figure

from rtseg.evaluation.marks import HINDSIGHT, STRATEGIES, Mark, false_alarms, most_disputed, worst
from rtseg.evaluation.report import Gallery, Plot
from rtseg.evaluation.tables import dice_of
from rtseg.segmentation.features import SHAPE_FEATURES

BLUE, ORANGE = "#0072b2", "#d55e00"


def segmentation_plots(marks: list[Mark]) -> list[Plot | Gallery]:
    plots = []
    if with_tool := [mark for mark in marks if mark.has_tool]:
        plots.append(Plot("Dice histograms", _histograms(with_tool)))
        plots.append(_feature_panels(with_tool))
    galleries = {
        "The worst frames": worst(marks),
        "Where the pathways differ most": most_disputed(marks),
        "The largest false alarms": false_alarms(marks),
    }
    legend = "The truth is outlined in white and the mask in cyan."
    return plots + [
        Gallery(name, [(_caption(mark), _outlined(mark)) for mark in shown], legend)
        for name, shown in galleries.items()
        if shown
    ]


def _histograms(marks: list[Mark]) -> Figure:
    figure = Figure((11, 6), layout="constrained")
    panels = figure.subplots(3, 3, sharex=True, sharey=True)
    for panel, strategy in zip(panels.flat, STRATEGIES, strict=True):
        panel.hist(dice_of(marks, strategy), bins=25, range=(0, 1), color=BLUE)
        panel.set_title(strategy, fontsize=10)
    figure.supxlabel("Dice")
    figure.supylabel("Frames")
    return figure


def _feature_panels(marks: list[Mark]) -> Plot:
    figure = Figure((11, 8.5), layout="constrained")
    names = [f"{mask}: {feature}" for mask in ("rect", "polar") for feature in SHAPE_FEATURES]
    features = np.stack([mark.features for mark in marks])
    note = "A dot for each frame. Orange crosses are the feature selector's wrong picks."
    kind, gain = "predicted", np.array([mark.predicted_gain for mark in marks])
    if not np.ptp(gain):
        note += f" It predicts {gain[0]:.3f} for every frame, so the measured gain is shown."
        kind, gain = "measured", np.array([mark.rect_gain for mark in marks])
    wrong = np.array([mark.picks["features"] != mark.picks[HINDSIGHT] for mark in marks])
    panels = figure.subplots(4, 5, sharey=True)
    for panel, name, values in zip(panels.flat, names, features.T, strict=True):
        panel.scatter(values[~wrong], gain[~wrong], s=5, color=BLUE)
        panel.scatter(values[wrong], gain[wrong], s=9, color=ORANGE, marker="x", linewidths=0.6)
        panel.set_title(name, fontsize=9)
        panel.tick_params(labelsize=8)
    figure.supylabel(f"{kind.capitalize()} Dice, rect − polar")
    return Plot(f"Features against the {kind} gain of rect over polar", figure, note)


def _caption(mark: Mark) -> str:
    """A label of a few pixels cannot be seen in the picture."""
    return f"{mark.video}/{mark.name}: {mark.labelled_px:,} px labelled"


def _outlined(mark: Mark) -> Figure:
    figure = Figure((11, 2.4), layout="constrained")
    panels = figure.subplots(1, len(mark.pictures))
    for panel, (strategy, picture) in zip(panels, mark.pictures.items(), strict=True):
        panel.imshow(picture)
        panel.set_axis_off()
        dice, share = mark.dice[strategy], mark.marked_share[strategy]
        score = f"{dice:.2f}" if mark.has_tool else f"{share:.1%} marked"
        panel.set_title(f"{strategy}: {score}", fontsize=9)
    return figure
