import numpy as np
import pytest

from rtseg.video.timing import Timeline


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
