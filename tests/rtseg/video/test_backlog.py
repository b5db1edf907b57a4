import io
import os
import time
from contextlib import closing, suppress
from itertools import accumulate, cycle
from threading import Event, Thread
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image

from live_camera import LoopbackCamera
from rtseg.pipeline import Pipeline
from rtseg.video import backlog, files, pictures
from rtseg.video.frame import Frame
from rtseg.video.sources import Source, SourceOptions, open_source
from rtseg.video.timing import frames_overdue
from video_files import count_to, number_in, numbered, numbers, read, write_video

REALTIME = SourceOptions(realtime=True)
OPEN_GROUPS = {"x264-params": "open-gop=1:keyint=9:min-keyint=9:scenecut=0:b-adapt=0:bframes=3"}
CLOSED_GROUPS = {"g": "9"}


@pytest.fixture
def always_late(monkeypatch):
    for module in (files, pictures):
        monkeypatch.setattr(module, "frames_overdue", lambda *_: 6)


@pytest.mark.usefixtures("always_late")
@pytest.mark.parametrize(
    ("suffix", "options"), [("mp4", OPEN_GROUPS), ("ts", OPEN_GROUPS), ("h264", CLOSED_GROUPS)]
)
def test_a_late_file_skips_frames_and_the_rest_stay_right(tmp_path, caplog, suffix, options):
    path = write_video(tmp_path / f"a.{suffix}", count_to(80), rate=250, options=options)
    frames = read(path, realtime=True)
    assert len(frames) < 60
    assert numbers(frames) == [frame.index for frame in frames]
    assert [frame.time_s for frame in frames] == pytest.approx(np.divide(numbers(frames), 250))
    assert numbers(frames)[-1] == 79
    assert not caplog.messages


@pytest.mark.usefixtures("always_late")
def test_late_pictures_are_skipped_and_counted(tmp_path, segmenter):
    for number, picture in enumerate(count_to(60)):
        Image.fromarray(picture).save(tmp_path / f"{number}.png")
    source = open_source(tmp_path, SourceOptions(realtime=True, rate=1000, every=2))
    with Pipeline(source, segmenter) as pipeline:
        last = list(pipeline)[-1]
        summary = pipeline.summary()
    assert len(read(tmp_path, realtime=True, rate=1000)) < 55
    assert summary["frames_in"] == last.frame // 2 + 1 == summary["frames_out"] + summary["dropped"]


def test_the_next_frame_stands_in_for_a_wanted_one_that_was_skipped():
    class Lagging(Source):
        def _read(self):
            return (Frame(None, index) for index in (1, 3, 4, 7, 8, 10, 11, 12))

    frames = Lagging("card", SourceOptions(every=3)).frames(Event())
    assert [frame.index for frame in frames] == [3, 7, 10, 12]


def test_lateness_is_counted_in_frames():
    (frame,) = read([numbered(0)])
    frame.arrived_s = time.perf_counter() - 100
    assert frames_overdue(frame, rate=0.055) == 5


def test_a_cameras_backlog_in_a_pipe_is_not_played_late(tmp_path, forty_frames_read):
    os.mkfifo(path := tmp_path / "pipe")

    def write(camera):
        with suppress(OSError, av.FFmpegError), io.FileIO(path, "w") as pipe:
            camera.send(pipe)

    with LoopbackCamera(25) as camera:
        (writer := Thread(target=write, args=[camera], daemon=True)).start()
        with closing(open_source(path, REALTIME)) as source:
            assert forty_frames_read.wait(60)
            first = next(frame for frame in source.frames(Event()) if frame.has_signal)
    writer.join()
    assert number_in(first.rgb()) >= 40
    assert source.is_camera


@pytest.mark.parametrize(
    ("gaps_s", "is_camera"),
    [([0.1], True), ([0.025], True), ([0.01], False), ([0.001] * 30 + [1], False)],
)
def test_video_with_no_clock_is_a_camera_if_it_comes_like_one(monkeypatch, gaps_s, is_camera):
    clock = SimpleNamespace(perf_counter=accumulate(cycle(gaps_s)).__next__)
    monkeypatch.setattr(backlog, "time", clock)
    told = Event()
    assert len(list(backlog.read_ahead(iter([av.Packet(1)] * 200), None, told.set))) == 200
    assert told.is_set() == is_camera


def test_a_callers_queue_is_not_held_back_and_keeps_its_times():
    resumed = Event()

    def queued():
        yield from ((numbered(number), 1.7e9 + 4 * number) for number in range(200))
        resumed.wait()
        yield numbered(200), 1.8e9

    times_s = []
    with closing(open_source(queued(), REALTIME)) as source:
        for frame in source.frames(Event()):
            if frame.has_signal:
                times_s.append(frame.time_s)
            elif len(times_s) == 200:
                resumed.set()
            else:
                assert len(times_s) != 1  # waiting for the second one's time
    assert times_s == [*(1.7e9 + 4 * np.arange(200)), 1.8e9]
