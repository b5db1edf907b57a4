from types import SimpleNamespace

import pytest

from rtseg.pipeline.meter import Meter


@pytest.mark.parametrize(("results_s", "fps"), [([2, 2.001], 20), ([2, 2.5, 3], 2), ([2], 0)])
def test_the_rate_is_no_more_than_the_workers_can_keep_up(monkeypatch, results_s, fps):
    meter = Meter()
    clock = iter([time_s for done_s in results_s for time_s in (done_s - 0.1, done_s, done_s)])
    monkeypatch.setattr("rtseg.pipeline.meter.time", SimpleNamespace(perf_counter=clock.__next__))
    for _ in results_s:
        with meter.timed("work"):
            pass
        meter.count(None)
    assert meter.fps("work", workers=2) == fps
