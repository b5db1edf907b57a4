import itertools
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pytest

import rtseg
from rtseg.pipeline import Pipeline
from rtseg.pipeline.channel import Channel
from rtseg.pipeline.meter import Meter
from rtseg.video.sources import SourceOptions, open_source
from scenes import tissue

PICTURE = tissue(96, 64)


@pytest.fixture(autouse=True)
def _patient_exit(monkeypatch):
    """On a busy machine, a thread that is only slow must not pass for one left running."""
    monkeypatch.setattr("rtseg.pipeline.pipeline.JOIN_TIMEOUT_S", 60)


def noisy():
    """An endless camera whose picture never freezes."""
    return (tissue(96, 64, seed) for seed in itertools.count())


def stage_threads():
    return [t for t in threading.enumerate() if t.name in ("_capture", "_work")]


def test_every_frame_comes_out_in_order_with_its_own_time():
    results = list(rtseg.stream([(PICTURE, index / 8) for index in range(20)]))
    assert [(r.frame, r.time_s) for r in results] == [(index, index / 8) for index in range(20)]


def test_no_id_is_given_out_twice_across_a_lost_signal():
    with closing(open_source(rtseg.sample_video())) as clip:
        picture = next(clip.frames(threading.Event())).rgb()
    is_lost = threading.Event()

    def camera():
        yield picture
        is_lost.wait(60)
        yield picture[:, ::-1]

    ids = []
    for result in rtseg.stream(camera(), realtime=True):
        ids += [tool.id for tool in result.tools]
        if ids and not result.source.has_signal:
            is_lost.set()
    assert ids == [1, 2, 3, 4]


def test_a_stream_is_read_only_a_little_ahead_and_stops_when_dropped():
    read = itertools.count()
    results = rtseg.stream(PICTURE for _ in read)
    next(results)
    results.close()
    assert next(read) < 25
    assert not stage_threads()


def test_a_script_may_end_with_its_stream_unfinished():
    script = "import rtseg; results = rtseg.stream(rtseg.sample_video()); next(results)"
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_a_pipeline_may_be_closed_on_its_own_worker(segmenter, monkeypatch):
    """As the garbage collector does to an abandoned stream."""
    pipeline, closed = Pipeline(open_source(noisy()), segmenter), threading.Event()
    monkeypatch.setattr(pipeline.source, "close", closed.set)
    monkeypatch.setattr(segmenter, "conclude", lambda *_: pipeline.__exit__())
    monkeypatch.setattr(pipeline._results, "put", lambda _: True)
    threading.Thread(target=list, args=[pipeline], daemon=True).start()
    assert closed.wait(30)
    assert not stage_threads()


def test_a_signal_may_stop_a_pipeline_that_is_closing(segmenter):
    pipeline = Pipeline(open_source(noisy()), segmenter)

    def handler(frame, *_):
        if frame.f_code.co_name == "notify_all":  # inside a lock
            pipeline.stop()

    def close():
        sys.settrace(handler)
        pipeline.__exit__()

    closing = threading.Thread(target=close, daemon=True)
    closing.start()
    closing.join(30)
    assert not closing.is_alive()


def test_a_failing_source_delivers_its_frames_and_then_its_error(segmenter):
    def camera():
        yield from [PICTURE] * 5
        raise ConnectionError("gone")

    seen = []
    with Pipeline(open_source(camera()), segmenter) as pipeline, pytest.raises(ConnectionError):
        seen.extend(result.frame for result in pipeline)
    assert seen == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("stage", ["field_of", "predict", "score", "conclude"])
def test_an_error_in_any_stage_stops_all_and_reaches_the_caller(segmenter, monkeypatch, stage):
    monkeypatch.setattr(segmenter, stage, lambda *_: 1 / 0)
    with Pipeline(open_source(noisy()), segmenter) as pipeline, pytest.raises(ZeroDivisionError):
        list(pipeline)
    assert not stage_threads()


def test_stopping_delivers_every_frame_already_read(segmenter):
    with Pipeline(open_source(noisy()), segmenter) as pipeline:
        for _ in pipeline:
            pipeline.stop()
        summary = pipeline.summary()
    assert summary["frames_in"] == summary["frames_out"] > 0


def test_a_live_source_drops_for_a_stalled_consumer_and_counts_it(segmenter):
    source = open_source(noisy(), SourceOptions(realtime=True, rate=500))
    with Pipeline(source, segmenter, max_frames=100) as pipeline:
        results = iter(pipeline)
        next(results)
        for thread in stage_threads():
            thread.join()
        rest = [result.frame for result in results]
        summary = pipeline.summary()
    assert len(rest) <= 3
    assert summary["frames_in"] == 100 == summary["frames_out"] + summary["dropped"]


def test_a_lossy_channel_keeps_the_newest():
    channel = Channel(2, lossy=True)
    for item in range(5):
        channel.put(item)
    channel.close()
    assert (list(channel), channel.dropped, channel.put(5)) == ([3, 4], 3, False)


def test_latency_percentiles_match_the_exact_ones():
    meter, latencies = Meter(), np.random.default_rng(0).lognormal(3, 0.5, 5000)
    for latency in latencies:
        meter.count(latency)
    exact = np.percentile(latencies, [50, 95, 99, 100])
    assert list(meter.latency_ms().values()) == pytest.approx(exact, rel=0.01)


def test_a_stream_tells_what_its_engine_has_to_say(monkeypatch, caplog):
    monkeypatch.setattr("rtseg_engines.Engine.notice", "Running on cpu.")
    assert len(list(rtseg.stream([PICTURE], engine="cpu"))) == 1
    assert "Running on cpu." in caplog.messages
