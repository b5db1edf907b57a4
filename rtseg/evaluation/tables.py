"""The tables of a segmentation report."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from rtseg.arrays import Floats
from rtseg.evaluation.marks import HINDSIGHT, SELECTORS, SHOWN, STRATEGIES, Mark
from rtseg.labelled.scores import FALSE_ALARM_SHARE
from rtseg.table import Table

BLOCKS = 10
RESAMPLES = 10_000
SMALLEST_GAP = 0.002  # in Dice; a share of less runs to thousands of per cent, and means nothing


def segmentation_tables(marks: list[Mark]) -> list[Table]:
    with_tool = [mark for mark in marks if mark.has_tool]
    empty = [mark for mark in marks if not mark.has_tool]
    tables = []
    if with_tool:
        tables += [_by_group(with_tool), _overall(with_tool, empty)]
        tables += [_picks(with_tool), _by_video(with_tool)]
    if empty:
        tables.append(_false_alarms(empty))
    return tables


def dice_of(marks: Iterable[Mark], strategy: str) -> Floats:
    return np.array([mark.dice[strategy] for mark in marks])


def group_means(marks: list[Mark], strategy: str) -> list[float]:
    groups = _grouped(marks, lambda mark: mark.group)
    return [dice_of(group, strategy).mean() for group in groups.values()]


def _grouped(marks: list[Mark], key: Callable[[Mark], str]) -> dict[str, list[Mark]]:
    groups = defaultdict(list)
    for mark in marks:
        groups[key(mark)].append(mark)
    return groups


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if whole else "–"


def _by_group(marks: list[Mark]) -> Table:
    groups = _grouped(marks, lambda mark: mark.group)
    rows = [["frames", *(str(len(group)) for group in groups.values()), ""]]
    for strategy in STRATEGIES:
        means = group_means(marks, strategy)
        rows.append([strategy, *(f"{mean:.3f}" for mean in [*means, np.mean(means)])])
    note = "Dice of tool pixels, per frame, at the mask's own size, on frames that hold a tool."
    return Table("Mean Dice by group", ["", *groups, "mean"], rows, note)


def _overall(with_tool: list[Mark], empty: list[Mark]) -> Table:
    best = dice_of(with_tool, HINDSIGHT).mean()
    fixed = max(dice_of(with_tool, pathway).mean() for pathway in ("rect", "polar"))
    gap, rows = best - fixed, []
    for strategy in STRATEGIES:
        dice = dice_of(with_tool, strategy)
        iou = dice / (2 - dice)
        figures = [dice.mean(), np.median(dice), iou.mean(), np.median(iou), best - dice.mean()]
        alarms = sum(mark.is_false_alarm(strategy) for mark in empty)
        gain = _share(dice.mean() - fixed, gap if gap >= SMALLEST_GAP else 0)
        rows.append([strategy, *(f"{x:.4f}" for x in figures), gain, f"{alarms} of {len(empty)}"])
    header = ["", "Dice", "median", "IoU", "median", "regret", "gain", "false alarms"]
    note = (
        "Hindsight takes the better of rect and polar on each frame. Regret is its Dice less the "
        "strategy's. Gain is the share won of the gap from the better fixed pathway to hindsight, "
        f"if that is {SMALLEST_GAP} or more. "
        f"A false alarm marks over {FALSE_ALARM_SHARE:.1%} of a tool-free frame."
    )
    return Table("All frames", header, rows, note)


def _picks(marks: list[Mark]) -> Table:
    better = np.array([mark.picks[HINDSIGHT] for mark in marks])
    rows = []
    for selector in SELECTORS:
        picks = np.array([mark.picks[selector] for mark in marks])
        right, blended = picks == better, picks == "blend"
        row = [selector, _share(blended.sum(), len(marks)), _share(right.sum(), (~blended).sum())]
        for pathway in ("rect", "polar"):
            hits = (right & (picks == pathway)).sum()
            wanted = ((better == pathway) & ~blended).sum()
            row += [_share(hits, (picks == pathway).sum()), _share(hits, wanted)]
        rows.append(row)
    header = ["", "blends", "accuracy", "rect precision", "recall", "polar precision", "recall"]
    return Table(
        "Picks", header, rows, "All but the blends count the frames where rect or polar is picked."
    )


def _by_video(marks: list[Mark]) -> Table:
    rows = []
    for video, frames in _grouped(marks, lambda mark: mark.video).items():
        means = [f"{dice_of(frames, name).mean():.3f}" for name in SHOWN]
        low, high = interval(dice_of(frames, "auto"))
        rows.append([video, str(len(frames)), *means, f"{low:.3f} to {high:.3f}"])
    header = ["", "frames", *SHOWN, "95% interval of auto"]
    note = (
        "The interval resamples runs of neighbouring frames, since those are alike, and allows "
        "for a failure that so few frames may have missed."
    )
    return Table("Mean Dice by video", header, rows, note)


def _false_alarms(empty: list[Mark]) -> Table:
    rows = []
    for video, frames in _grouped(empty, lambda mark: mark.video).items():
        counts = [sum(mark.is_false_alarm(name) for mark in frames) for name in SHOWN]
        rows.append([video, *map(str, [len(frames), *counts])])
    note = f"Tool-free frames with over {FALSE_ALARM_SHARE:.1%} of the picture marked."
    return Table("False alarms by video", ["", "tool-free frames", *SHOWN], rows, note)


def interval(dice: Floats) -> tuple[float, float]:
    """The mean's 95% interval, by a Bayesian block bootstrap with one imagined frame, which scores
    0 for the lower end and 1 for the upper. Without it, a few good frames promise too much."""
    blocks = np.array_split(dice, min(BLOCKS, len(dice)))
    weights = np.random.default_rng(0).exponential(size=(RESAMPLES, len(blocks) + 1))
    frames = weights @ [*map(len, blocks), 1]
    sums = [block.sum() for block in blocks]
    worst, best = (weights @ [*sums, imagined] / frames for imagined in (0, 1))
    return float(np.percentile(worst, 2.5)), float(np.percentile(best, 97.5))
