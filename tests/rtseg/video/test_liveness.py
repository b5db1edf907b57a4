import cv2
import numpy as np
import pytest

from rtseg.video.frame import Frame
from rtseg.video.liveness import watched
from video_files import chart, read, write_video

RATE = 30


def signal_of(pictures):
    frames = (Frame(picture, time_s=index / RATE) for index, picture in enumerate(pictures))
    return [frame.has_signal for frame in watched(frames)]


def with_noise(picture, count):
    rng = np.random.default_rng(0)
    return [picture + rng.integers(0, 3, picture.shape, np.uint8) for _ in range(count)]


@pytest.mark.parametrize(
    "dead", [[chart()] * 60, with_noise(np.full((48, 64, 3), (0, 0, 200), np.uint8), 60)]
)
def test_a_frozen_or_blank_picture_has_no_signal_within_a_second(dead):
    signal = signal_of([255 - chart(), *dead, 255 - chart()])
    assert not any(signal[RATE:-1])
    assert signal[0]
    assert signal[-1]


def test_a_still_scene_is_live_even_if_the_card_repeats_each_frame():
    assert all(signal_of(np.repeat(with_noise(chart(), 30), 4, axis=0)))


@pytest.mark.parametrize("key_frame_gap", [15, 30, 60])
def test_a_frozen_picture_is_found_through_compression(tmp_path, key_frame_gap):
    texture = cv2.resize(
        np.random.default_rng(0).integers(0, 255, (30, 40, 3), np.uint8), (160, 120)
    )
    options = {"g": str(key_frame_gap), "crf": "23", "preset": "veryfast", "tune": "zerolatency"}
    path = write_video(tmp_path / "a.ts", [texture] * 120, rate=RATE, options=options)
    assert not any([frame.has_signal for frame in watched(iter(read(path)))][RATE:])
