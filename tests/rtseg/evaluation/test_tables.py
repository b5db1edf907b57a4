import numpy as np
import pytest

from rtseg.evaluation.marks import SELECTORS, SHOWN, STRATEGIES, Mark
from rtseg.evaluation.plots import segmentation_plots
from rtseg.evaluation.report import page
from rtseg.evaluation.tables import interval, segmentation_tables
from rtseg.table import Table


def mark(video, rect, polar, pick, marked=None):
    dice = {"rect": rect, "polar": polar}
    picks = dict.fromkeys(SELECTORS, pick) | {"hindsight": max(dice, key=dice.get)}
    dice = {name: dice[picks.get(name, name if name in dice else "rect")] for name in STRATEGIES}
    shares = dict.fromkeys(STRATEGIES, marked)
    pictures = dict.fromkeys(SHOWN, np.zeros((4, 4, 3), np.uint8))
    return Mark(
        video, "f.png", int(marked is None), dice, shares, picks, 0.0, np.zeros(20), pictures
    )


def test_regret_gain_picks_and_false_alarms_add_up():
    marks = [
        mark("op_1", 0.9, 0.5, "rect"),
        mark("op_2", 0.6, 0.8, "polar"),
        mark("other", 0.6, 0.8, "rect"),
        mark("other", 0, 0, "rect", marked=0.004),
        mark("other", 0, 0, "rect", marked=0.006),
    ]
    tables = ({row[0]: row[1:] for row in table.rows} for table in segmentation_tables(marks))
    groups, overall, picks, _, alarms = tables
    assert alarms == {"other": ["2", "1", "1", "1"]}
    assert groups["auto"] == ["0.850", "0.600", "0.725"]
    assert overall["auto"][0] == "0.7667"
    assert overall["auto"][-3:] == ["0.0667", "50%", "1 of 2"]
    assert picks["auto"] == ["0%", "67%", "50%", "100%", "100%", "50%"]


def test_no_gain_is_given_where_there_is_next_to_nothing_to_win():
    marks = [mark("op", 0.9, 0.5, "polar"), mark("op", 0.8, 0.801, "polar")]
    overall = segmentation_tables(marks)[1]
    assert {row[overall.header.index("gain")] for row in overall.rows} == {"–"}


def test_a_group_is_named_for_its_videos_without_their_numbers():
    groups = [mark(video, 1, 1, "rect").group for video in ("op_1", "op/2", "op 3", "4")]
    assert groups == ["op", "op", "op", "4"]


def test_an_interval_widens_when_neighbouring_frames_are_alike():
    runs = np.repeat([0.2, 0.9] * 5, 20)
    assert np.ptp(interval(runs)) > 2 * np.ptp(interval(np.random.default_rng(0).permutation(runs)))


@pytest.mark.parametrize("frames", [1, 10, 50])
def test_an_interval_holds_the_mean_though_failures_are_rare(frames):
    rng = np.random.default_rng(0)
    video = rng.uniform(0.85, 0.95, 1000) * (rng.random(1000) > 0.06)
    lows, highs = np.array([interval(rng.choice(video, frames)) for _ in range(60)]).T
    assert np.mean((lows < video.mean()) & (video.mean() < highs)) > 0.93
    assert np.median(highs - lows) < 2 / frames**0.5


def test_names_stay_text_in_the_report():
    assert "<b>" not in page("t", [Table("<b>", ["<b>"], [["<b>"]], "<b>")])


def test_features_are_plotted_against_the_measured_gain_if_the_predicted_one_is_constant():
    def heights():
        dots = segmentation_plots(marks)[1].figure.axes[0].collections[0]
        return dots.get_offsets()[:, 1].tolist()

    marks = [mark("a", 1.0, 0.5, "rect"), mark("a", 1.0, 0.75, "rect")]
    assert heights() == [0.5, 0.25]
    marks[0].predicted_gain = 0.125
    assert heights() == [0.125, 0.0]
