import json
import sys

import av
import numpy as np
import pytest
from PIL import Image

from rtseg.labelled.folders import find_pairs
from rtseg.synth.camera import Camera
from rtseg.synth.datasets import clip_frames
from rtseg_apps import synth as command
from rtseg_apps.synth import Kind


@pytest.fixture
def synth(call):
    return lambda folder, options="": call(command, folder, *options.split())


@pytest.mark.parametrize("kind", [kind.value for kind in Kind if kind is not Kind.clip])
def test_pictures_come_in_the_training_layout_with_matching_truth(synth, tmp_path, kind):
    assert synth(tmp_path, f"--kind {kind} --count 2")[0] == 0
    rows = (tmp_path / "truth" / "tools.jsonl").read_text().splitlines()
    assert len(rows) == 2
    for pair, row in zip(find_pairs([tmp_path]), rows, strict=True):
        with Image.open(pair.masks[0]) as mask:
            area = (np.asarray(mask) == 255).sum()
        assert area == sum(tool["area_px"] for tool in json.loads(row)["tools"])


def test_a_seed_gives_the_same_pictures_whatever_the_count(synth, tmp_path):
    def second_picture(name, options):
        synth(tmp_path / name, f"--size 96x64 {options}")
        return (tmp_path / name / "images" / "000001.jpg").read_bytes()

    first = second_picture("a", "--seed 5 --count 2")
    assert second_picture("b", "--seed 5 --count 3") == first
    assert second_picture("c", "--seed 6 --count 2") != first


def test_a_clip_plays_in_the_colours_that_were_rendered(synth, tmp_path):
    folder = tmp_path / ("caf\udce9" if sys.platform == "linux" else "café")  # Latin-1
    assert synth(folder, "--kind clip --count 3 --size 320x180")[0] == 0
    with av.open(folder / "clip.mp4") as clip:
        frames = [frame.to_ndarray(format="rgb24") for frame in clip.decode(video=0)]
    rendered, _ = next(clip_frames(Camera(320, 180), seed=0, length=3))
    assert len(frames) == 3
    assert np.abs(frames[0].mean((0, 1)) - rendered.mean((0, 1))).max() < 2


def test_nothing_is_overwritten(synth, tmp_path):
    (tmp_path / "masks").mkdir()
    status, _, said = synth(tmp_path)
    assert status == 2
    assert "masks exists" in said
    assert [path.name for path in tmp_path.iterdir()] == ["masks"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--size big", "Cannot read the size"),
        ("--size 99999x99999", "4096"),
        ("--kind clip --size 101x100", "even"),
        ("--kind jointed --size 512x512", "256x256"),
        ("--tools 2", "--kind perspective"),
        ("--kind perspective --roughness nan", "--roughness"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(synth, tmp_path, options, cause):
    status, _, said = synth(tmp_path / "out", options)
    assert (status, said.count("\n")) == (2, 1)
    assert cause in said
    assert not (tmp_path / "out").exists()
