from dataclasses import replace

import numpy as np
import pytest

from rtseg.labelled.folders import Pair
from rtseg.training.examples import Example, split
from rtseg.training.recipe import PRESETS


def example_of(video, frame=0, has_tool=True):
    return Example(Pair(video, frame, None), None, np.full((1, 1, 4), has_tool), None)


def test_a_video_is_held_out_by_its_own_name_though_that_looks_like_a_pattern():
    examples = [example_of("a [1]"), example_of("a 1")]
    _, held_out = split(examples, replace(PRESETS["finetune"], held_videos=("a [1]",)))
    assert held_out == examples[:1]


@pytest.mark.parametrize("lengths", [[10] * 20, [40, 50, 60], [100], [95, 2]])
def test_held_out_frames_are_whole_videos_or_the_end_of_each(lengths):
    examples = [
        example_of(str(video), frame)
        for video, length in enumerate(lengths)
        for frame in range(length)
    ]
    training, held_out = split(examples, replace(PRESETS["finetune"], hold_out=0.15))
    assert 0.1 < len(held_out) / len(examples) < 0.4
    for held in held_out:
        trained = [e.pair.picture for e in training if e.pair.video == held.pair.video]
        assert max(trained, default=-1) < held.pair.picture
        assert not trained or len(lengths) < 3


@pytest.mark.parametrize("seed", range(3))
def test_a_tool_free_video_is_not_drawn_to_be_held_out(seed):
    examples = [example_of("case", frame) for frame in range(98)]
    examples += [example_of("empty", frame, has_tool=False) for frame in range(23)]
    for part in split(examples, replace(PRESETS["finetune"], hold_out=0.15, seed=seed)):
        assert {example.pair.video for example in part} == {"case", "empty"}
