import json

import av
import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from rtseg.overlay.draw import WARNING
from rtseg.sample import sample_video
from rtseg.video import pictures
from viewer_driver import click, count, pixels, wait_until


def frames_in(path):
    with av.open(path) as video:
        return sum(1 for _ in video.decode(video=0))


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_space_plays_and_pauses(viewer):
    first = viewer.video()
    viewer.press("Space")
    wait_until(lambda: viewer.result.frame >= 3)
    viewer.press("Space")
    wait_until(lambda: viewer.result.time_s == viewer.session.transport.position_s)
    paused_at = viewer.result.frame
    assert not np.array_equal(viewer.video(), first)
    QTest.qWait(200)
    viewer.press(".")
    viewer.wait_for_frame(paused_at + 1)


def test_keys_step_and_jump_to_exact_frames(viewer):
    for keys, frame in [
        ((".", ".", "."), 3),
        ((",", ","), 1),
        (("Right",), 126),
        (("Right",), 199),
        (("Left",), 74),
        (("Home",), 0),
    ]:
        viewer.press(*keys)
        viewer.wait_for_frame(frame)


def test_dragging_the_scrubber_shows_frames_on_the_way(viewer):
    scrubber, left = viewer.window.page.bar.scrubber, Qt.MouseButton.LeftButton
    QTest.mousePress(scrubber, left, pos=scrubber.rect().center())
    wait_until(lambda: 95 <= viewer.result.frame <= 105)
    QTest.mouseMove(scrubber, QPoint(scrubber.width() + 50, 5))
    viewer.wait_for_frame(199)
    QTest.mouseRelease(scrubber, left)
    click(scrubber, 0)
    viewer.wait_for_frame(0)


def test_a_clip_loops_until_told_not_to_and_can_then_be_played_again(launch, short_clip):
    viewer = launch(short_clip, playing=True)
    wait_until(lambda: viewer.session.pipeline.summary()["frames_out"] > 8)
    viewer.press("L")
    wait_until(lambda: viewer.session.has_ended)
    viewer.wait_for_frame(7)
    viewer.press(",")
    viewer.wait_for_frame(6)
    viewer.press(".")
    viewer.wait_for_frame(7)
    viewer.press("Space")
    wait_until(lambda: viewer.session.has_ended)
    assert viewer.session.pipeline.summary()["frames_out"] == 2 + 8


def test_outputs_hold_every_frame_though_the_window_paints_none(launch, short_clip, tmp_path):
    paths = {"record": tmp_path / "out.mp4", "summary": tmp_path / "summary.json"}
    viewer = launch(short_clip, loop=False, masks=tmp_path / "masks", **paths)
    viewer.window.commands.play.trigger()  # a key press would also run the event loop
    wait_until(lambda: viewer.session.has_ended, meanwhile=lambda: None)
    assert viewer.result.frame == 0
    assert [row["frame"] for row in rows_in(tmp_path / "out.results.jsonl")] == list(range(8))
    assert frames_in(paths["record"]) == len(list((tmp_path / "masks").iterdir())) == 8
    assert json.loads(paths["summary"].read_text())["frames_out"] == 8


def test_r_records_what_plays_until_it_is_pressed_again(viewer, tmp_path):
    viewer.press("R")
    wait_until(viewer.window.status.recording.isVisible)
    viewer.press(".", ".", ".")
    viewer.wait_for_frame(3)
    viewer.press("R")
    viewer.wait_for_message("Saved")
    wait_until(viewer.window.status.recording.isHidden)
    (video,) = (tmp_path / "captures").glob("*.mp4")
    assert frames_in(video) == 3


def test_pausing_a_live_source_holds_the_picture_and_says_so(launch):
    viewer = launch(sample_video(), playing=True, realtime=True)
    viewer.press("Space")
    held, played = viewer.result, viewer.session.pipeline.summary()["frames_out"]
    wait_until(lambda: viewer.session.pipeline.summary()["frames_out"] > played + 2)
    assert viewer.result is held
    assert viewer.window.status.alarm.isVisible()
    viewer.press("Space")
    wait_until(lambda: viewer.result is not held)
    assert viewer.window.status.alarm.isHidden()


def test_a_dead_input_shows_no_signal_and_no_mask(launch, tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "frames_overdue", lambda *_: 0)  # or a stall skips the last ones
    for number in range(10):
        Image.new("RGB", (160, 90), "blue").save(tmp_path / f"{number}.png")
    viewer = launch(tmp_path, playing=True, loop=False, realtime=True, sequence=True, rate=10)
    wait_until(lambda: viewer.result.state == "no_signal")
    assert count(viewer.video(), WARNING) > 5000
    assert count(pixels(viewer.window.status), WARNING) > 500
    assert pixels(viewer.window.page.pathways, viewer.window.page.pathways.square(0)).max() < 50
