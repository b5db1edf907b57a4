import numpy as np
import pytest

from rtseg.video.frame import Frame
from rtseg.video.timing import LiveClock, Timeline


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([7, 8, 8, 10], [0, 1, 1, 3]),  # a repeat shifts nothing after it
        ([7, None, 9.5], [0, 1, 2.5]),
        ([7, 8, 0, 1.5], [0, 1, 2, 3.5]),  # the clock starts again
        ([7, 8, 9000, 10, 11], [0, 1, 2, 3, 4]),  # one damaged stamp
    ],
)
def test_times_follow_the_stamps_where_they_can(stamps, times):
    timeline = Timeline(period_s=1, longest_gap_s=10)
    assert [timeline.next(stamp) for stamp in stamps] == pytest.approx(times, abs=1e-3)


def test_times_rise_from_zero_whatever_the_stamps():
    timeline, rng = Timeline(period_s=0.04), np.random.default_rng(0)
    times = [timeline.next(stamp) for stamp in rng.normal(0, 0.1, 1000).cumsum().round(1)]
    assert times[0] == 0
    assert (np.diff(times) > 0).all()


@pytest.mark.parametrize("sender_waits", [False, True])
def test_a_gap_counts_once_whether_the_link_or_the_sender_made_it(sender_waits):
    clock, times = LiveClock(period_s=0.04), []
    for number in range(200):
        own_s = number * 0.04
        later_s = own_s + 2 if sender_waits else max(own_s, 4)  # a link's backlog comes at once
        frame = Frame(None, time_s=7 + own_s, arrived_s=100 + (own_s if number < 50 else later_s))
        times.append(clock.next(frame, after_gap=number == 50))
    assert (np.diff(times) > 0).all()
    assert [times[49], times[50], times[-1]] == pytest.approx([1.96, 4, later_s])
