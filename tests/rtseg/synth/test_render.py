import json
from dataclasses import replace

import numpy as np
from PIL import Image

from rtseg.sample import sample_video
from rtseg.synth.camera import Camera
from rtseg.synth.render import two_handed_scene
from rtseg.video.sources import open_source

SCENE = two_handed_scene(np.random.default_rng(0), Camera(320, 180))


def saturation(pixels):
    return np.median(np.ptp(pixels, axis=-1) / (pixels.max(-1) + 1.0))


def test_the_mask_marks_grey_tools_on_coloured_tissue_in_a_black_border():
    picture, sample = SCENE.render()
    assert saturation(picture[sample.mask]) < 0.25
    assert saturation(picture[sample.visible & ~sample.mask]) > 0.4
    assert picture[~sample.visible].mean() < 1


def test_tools_cast_shadows():
    picture, sample = SCENE.render()
    bare, _ = replace(SCENE, motions=[], finishes=[]).render()
    darkening = (bare.astype(int) - picture)[sample.visible & ~sample.mask].sum(-1)
    assert (darkening > 30).sum() > 200


def test_a_scene_moves_and_loops():
    start, middle, end = (SCENE.render(cycles)[0].astype(int) for cycles in (0, 0.5, 1))
    assert np.abs(start - middle).mean() > 3
    assert np.abs(start - end).mean() < 0.01


def test_the_bundled_clip_has_truth_for_every_frame():
    source, truth = open_source(sample_video()), sample_video().parent / "truth"
    source.close()
    rows = [json.loads(line) for line in (truth / "tools.jsonl").read_text().splitlines()]
    with Image.open(truth / "masks.tif") as masks:
        assert masks.n_frames == len(rows) == source.frame_count
        masks.seek(120)
        assert np.asarray(masks).sum() == sum(tool["area_px"] for tool in rows[120]["tools"])
