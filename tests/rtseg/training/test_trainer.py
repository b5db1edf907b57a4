from dataclasses import replace

import numpy as np
import pytest

import rtseg
from rtseg.errors import InputError, RunError
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.labelled.scores import dice
from rtseg.segmentation.model import Model
from rtseg.segmentation.samples import sample_frames
from rtseg.training import checkpoint, descent, selector_fit, trainer
from rtseg.training.recipe import PRESETS, Recipe, recipe_for
from rtseg.training.trainer import Job, train
from scenes import bar, labelled_folder, save

TINY = Recipe(
    steps=4,
    learning_rate=1e-3,
    batch=2,
    size=64,
    architecture=Model.load().card.architecture,
    hold_out=0,
)


def run(job, track=lambda items, *_: items):
    said = []
    return train(job, track, said.append), said


@pytest.fixture
def job(tmp_path):
    return Job([labelled_folder(tmp_path / "data")], tmp_path / "model", TINY, Model.load())


def test_fine_tuning_learns_a_new_tool_and_keeps_the_credits(job):
    def score(model):
        segmenter = rtseg.Segmenter("torch", model=model)
        frames = read_frames(find_pairs(job.data))
        return np.mean([dice(segmenter.segment(f.picture).mask, f.mask) for f in frames])

    run(replace(job, recipe=replace(TINY, steps=0)))
    before = score(job.out)
    model, _ = run(replace(job, recipe=replace(TINY, steps=60, batch=4)))
    assert score(job.out) > max(before + 0.05, 0.8)
    assert model.card.credits == job.start.card.credits != []


def test_the_papers_networks_are_not_broadened():
    with pytest.raises(InputError, match="--preset paper"):
        recipe_for("broaden", replace(Model.load().card, architecture="paper_pair"))


@pytest.mark.parametrize("options", [{}, {"optimiser": "muon"}, {"foreign": True}])
def test_a_killed_run_resumes_to_the_very_same_weights(job, tmp_path, monkeypatch, options):
    def killed_midway(items, what, *_):
        for index, item in enumerate(items):
            if (what, index) == ("Training", 1):
                raise KeyboardInterrupt
            yield item

    monkeypatch.setattr(checkpoint, "EVERY_S", 0)
    monkeypatch.setattr(descent, "SLOW_FILTERS_EVERY", 3)
    job = replace(job, recipe=replace(TINY, **options))
    whole, _ = run(replace(job, out=tmp_path / "whole"))
    with pytest.raises(KeyboardInterrupt):
        run(job, killed_midway)
    resumed, said = run(job)
    assert "Resuming from step 2." in said
    assert all(np.array_equal(resumed.weights[name], whole.weights[name]) for name in whole.weights)


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("steps", [1, 4])
def test_a_run_that_diverges_writes_no_model(job, steps):
    with pytest.raises(RunError, match="lower --learning-rate"):
        run(replace(job, recipe=replace(TINY, steps=steps, learning_rate=1e8)))
    assert not (job.out / "card.json").exists()


def test_a_run_that_forgets_what_a_tool_is_writes_no_model(job, segmenter, tmp_path):
    picture = sample_frames()[0].rgb()
    save(tmp_path / "known/a.png", picture)
    save(tmp_path / "known/a_mask.png", segmenter.segment(picture).mask)
    job = replace(job, data=[tmp_path / "known"])
    run(replace(job, recipe=replace(TINY, size=128, learning_rate=1e-4)))
    with pytest.raises(RunError, match="lower --learning-rate"):
        run(replace(job, recipe=replace(TINY, size=128, learning_rate=0.3)))


def test_a_share_of_the_start_is_kept_in_kernels_and_batch_norms(job):
    job = replace(job, recipe=replace(TINY, learning_rate=0.03))
    tuned, _ = run(job)
    merged, _ = run(replace(job, recipe=replace(job.recipe, keep=0.25)))

    def off_the_line(name):
        start, end = (model.weights[name].astype(float) for model in (job.start, tuned))
        miss = merged.weights[name] - (0.25 * start + 0.75 * end)
        return np.linalg.norm(miss) / np.linalg.norm(end - start)

    assert off_the_line("head.0.weight") < 0.02
    assert off_the_line("bottom.1.running_var") < 0.02


def test_every_filter_is_trained(job):
    model, _ = run(job)
    filters = [name for name in model.weights if name.endswith("conv_dw.weight")]
    assert {model.weights[name].shape[-1] for name in filters} == {3, 5}
    assert not any(np.array_equal(model.weights[n], job.start.weights[n]) for n in filters)


def test_masks_with_no_tool_at_all_are_refused(job):
    for mask in job.data[0].glob("*/masks/*"):
        save(mask, np.zeros_like(bar()))
    with pytest.raises(InputError, match="No mask marks a tool"):
        run(job)


def test_a_test_folder_is_held_out_and_scored_before_and_after(job):
    (job.data[0] / "case1").rename(job.data[0] / "Test")
    _, said = run(replace(job, recipe=replace(TINY, hold_out=0.15)))
    assert said[0] == "Training on 6 frames; 6 are held out, from Test."
    assert sum("before training" in line for line in said) == 3


@pytest.mark.parametrize(("lead", "is_kept"), [(1, True), (-1, False)])
def test_a_run_says_whether_auto_was_kept(job, monkeypatch, lead, is_kept):
    monkeypatch.setattr(trainer, "FRAMES_TO_REFIT", 6)
    monkeypatch.setattr(trainer, "variants_of", lambda *_: 1)
    monkeypatch.setattr(selector_fit, "FRAMES_TO_LEARN_MISSES", 6)
    monkeypatch.setattr(selector_fit, "CLEAR_LEAD", lead)
    model, said = run(replace(job, recipe=replace(TINY, steps=0, hold_out=0.5)))
    assert ("Keeping the starting model's" in said[-1]) == is_kept
    assert np.array_equal(model.selectors["auto.std"], job.start.selectors["auto.std"]) == is_kept


@pytest.mark.parametrize(("after", "warns"), [(0.85, True), (0.895, False)])
def test_a_model_that_got_worse_on_held_out_frames_is_warned_of(
    job, monkeypatch, caplog, after, warns
):
    scores = iter([0.9, after])
    monkeypatch.setattr(trainer, "_skill", lambda *_: 0)
    monkeypatch.setattr(trainer, "mean_dice", lambda _: {"blend": next(scores)})
    run(replace(job, recipe=replace(TINY, steps=0)))
    assert ("starting model did better" in caplog.text) == warns


def test_the_papers_two_networks_train_and_run_in_the_pipeline(job):
    recipe = replace(PRESETS["paper"], steps=1, size=32, hold_out=0.5)
    model, _ = run(replace(job, recipe=recipe, start=None))
    assert sum(value.size for value in model.weights.values()) == pytest.approx(62e6, rel=0.01)
    results = rtseg.stream(job.data[0] / "case0/images", model=job.out, engine="torch")
    assert [result.prediction.warps.layout for result in results] == ["radii"] * 6
