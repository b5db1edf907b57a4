from dataclasses import replace

import numpy as np
import pytest
import torch

from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.segmentation.model import Model
from rtseg.segmentation.networks import MobileUNet
from rtseg.training import descent, distillation, run, unlabelled
from rtseg.training.distillation import Distillation, Lessons
from rtseg.training.examples import Example
from rtseg.training.recipe import recipe_for
from rtseg.training.teacher import FEATURES, Teacher
from rtseg.training.trainer import Job, train
from scenes import labelled_folder
from video_files import count_to, write_video

TINY = replace(
    recipe_for("distil", Model.load().card), steps=2, teacher_steps=2, batch=4, size=64, hold_out=0
)


class MarksTheLeftHalf(torch.nn.Module):
    def with_features(self, pictures):
        logits = torch.full((len(pictures), 1, 64, 64), -20.0)
        logits[..., :32] = 20
        return logits, torch.rand(len(pictures), FEATURES, 4, 4)


def test_the_teacher_alone_labels_unlabelled_scenes_and_shares_the_rest(tmp_path, monkeypatch):
    examples = [Example.of(f, 64) for f in read_frames(find_pairs([labelled_folder(tmp_path)]))]
    batch = Lessons(examples, examples, TINY)[0]
    seen = []
    monkeypatch.setattr(distillation, "mask_loss", lambda _, targets, __: seen.append(targets) or 0)
    Distillation(MobileUNet(), MarksTheLeftHalf())(*batch)
    rect, polar = seen[0][:, 0].split(4)
    left = (torch.arange(64) < 32).float().expand(64, 64)
    torch.testing.assert_close(rect[:3], left.expand(3, 64, 64))
    torch.testing.assert_close(rect[3], 0.4 * left + 0.6 * batch[0][3, 3] / 255)
    # Rows are diameters that start on the left.
    assert polar[:3, 8:-8, :24].min() > 0.99
    assert polar[:3, 8:-8, 40:].max() < 0.01


def test_a_run_killed_while_distilling_keeps_its_teacher(tmp_path, monkeypatch):
    def killed_midway(items, what, *_):
        for item in items:
            yield item
            if what == "Distilling":
                raise KeyboardInterrupt

    monkeypatch.setattr(descent, "CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr(run, "Teacher", type("Untrained", (Teacher,), {"__init__": untrained}))
    data, said = labelled_folder(tmp_path / "data"), []
    job = Job([data], tmp_path / "model", TINY, Model.load(), None, [data / "case0/images"])
    with pytest.raises(KeyboardInterrupt):
        train(job, killed_midway, said.append)
    model = train(job, lambda items, *_: items, said.append)
    assert {"Teacher: resuming from step 2.", "Distilling: resuming from step 1."} <= set(said)
    assert model.card.training[-1]["unlabelled_frames"] == 6
    assert model.weights.keys() == job.start.weights.keys()
    assert not np.array_equal(model.weights["head.0.bias"], job.start.weights["head.0.bias"])
    assert not list(job.out.glob("checkpoint*"))


def untrained(teacher, pretrained):
    """So that the tests download nothing."""
    Teacher.__init__(teacher, pretrained=False)


@pytest.mark.parametrize(("most", "count"), [(1000, 10), (5, 5)])
def test_a_videos_frames_are_thinned_and_capped(tmp_path, monkeypatch, most, count):
    monkeypatch.setattr(unlabelled, "MOST_FRAMES", most)
    write_video(tmp_path / "case.mp4", count_to(40))
    assert len(list(unlabelled.read_unlabelled(tmp_path / "case.mp4"))) == count
