from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import rtseg
from rtseg.errors import InputError, RunError
from rtseg.labelled.folders import Pair, find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.labelled.scores import dice
from rtseg.segmentation.features import mask_stack, missed_shares, published_features
from rtseg.segmentation.model import Model
from rtseg.segmentation.selectors import load_selector
from rtseg.training import checkpoint, descent, losses, selector_fit, trainer
from rtseg.training.batches import FOREIGN, USUAL
from rtseg.training.depthwise import speed_up_depthwise
from rtseg.training.examples import Example, split
from rtseg.training.recipe import PRESETS, Recipe, recipe_for
from rtseg.training.selector_fit import fit_selectors
from rtseg.training.trainer import Job, train
from rtseg.training.trials import Trial
from scenes import bar, labelled_folder, prediction_of, save, tissue
from video_files import read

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


def example_of(video, frame=0, has_tool=True):
    return Example(Pair(video, frame, None), None, np.full((1, 1, 4), has_tool), None)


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


def broadened(tmp_path, pictures, mislabelled, steps=2):
    masks = torch.zeros(len(pictures), 1, 64, 64)
    masks[mislabelled] = 255
    batch = pictures, masks, torch.ones_like(masks)
    network = Model.load().module()
    recipe = replace(PRESETS["broaden"], steps=steps, optimiser="adamw")  # quicker than Muon
    training = descent.Descent(network, recipe, tmp_path / "checkpoint")
    list(training.run(SimpleNamespace(loader=lambda *_: [batch] * steps)))
    (tmp_path / "checkpoint").unlink()
    return network


def test_broadening_learns_from_foreign_labels_alone_and_leaves_the_batch_norms(tmp_path):
    def changed(network):
        state = network.state_dict()
        return [name for name, value in plain.items() if not torch.equal(value, state[name])]

    pictures = torch.randint(256, (4, 3, 64, 64), generator=torch.manual_seed(0))
    plain = broadened(tmp_path, pictures, []).state_dict()
    assert changed(broadened(tmp_path, pictures, FOREIGN))
    assert not changed(broadened(tmp_path, pictures, USUAL))
    assert not any("running" in name for name in changed(Model.load().module()))


def test_broadening_keeps_the_old_answers_on_usual_scenes(tmp_path, monkeypatch):
    def drift():
        networks = broadened(tmp_path, pictures, FOREIGN, steps=20), Model.load().module().eval()
        new, old = (network(pictures[USUAL] / 255).sigmoid() for network in networks)
        return (new - old).abs().mean()

    red = torch.from_numpy(tissue(64, 64)).permute(2, 0, 1)
    pictures = torch.stack([red.flip(0), red])
    anchored = drift()
    monkeypatch.setattr(losses, "ANCHOR_WEIGHT", 0)
    assert anchored < drift() / 2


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
    picture = read(rtseg.sample_video(), every=1000)[0].rgb()
    save(tmp_path / "known/a.png", picture)
    save(tmp_path / "known/a_mask.png", segmenter.segment(picture).mask)
    job = replace(job, data=[tmp_path / "known"])
    run(replace(job, recipe=replace(TINY, size=128, learning_rate=1e-4)))
    with pytest.raises(RunError, match="lower --learning-rate"):
        run(replace(job, recipe=replace(TINY, size=128, learning_rate=0.3)))


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-8], lambda b: b[:-8] + bytes(8), lambda b: b.replace(b"bias", b"bIas")],
    ids=["cut short", "never filled", "misnamed"],
)
def test_a_damaged_checkpoint_is_named(tmp_path, damage):
    path = tmp_path / "checkpoint.safetensors"
    saved = checkpoint.Checkpoint(path, torch.nn.Linear(4, 4), [])
    saved.save(7)
    assert saved.restore() == 7
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged: delete it"):
        saved.restore()


def test_a_video_is_held_out_by_its_own_name_though_that_looks_like_a_pattern():
    examples = [example_of("a [1]"), example_of("a 1")]
    _, held_out = split(examples, replace(TINY, held_videos=("a [1]",)))
    assert held_out == examples[:1]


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


@pytest.mark.parametrize("lengths", [[10] * 20, [40, 50, 60], [100], [95, 2]])
def test_held_out_frames_are_whole_videos_or_the_end_of_each(lengths):
    examples = [
        example_of(str(video), frame)
        for video, length in enumerate(lengths)
        for frame in range(length)
    ]
    training, held_out = split(examples, replace(TINY, hold_out=0.15))
    assert 0.1 < len(held_out) / len(examples) < 0.4
    for held in held_out:
        trained = [e.pair.picture for e in training if e.pair.video == held.pair.video]
        assert max(trained, default=-1) < held.pair.picture
        assert not trained or len(lengths) < 3


@pytest.mark.parametrize("seed", range(3))
def test_a_tool_free_video_is_not_drawn_to_be_held_out(seed):
    examples = [example_of("case", frame) for frame in range(98)]
    examples += [example_of("empty", frame, has_tool=False) for frame in range(23)]
    for part in split(examples, replace(TINY, hold_out=0.15, seed=seed)):
        assert {example.pair.video for example in part} == {"case", "empty"}


@pytest.mark.parametrize("kernel", [3, 5])
def test_the_faster_depthwise_gradient_is_the_true_one(kernel):
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(4, 4, kernel, 2, kernel // 2, groups=4, bias=False)
    features = torch.randn(2, 4, 8, 8, requires_grad=True)
    wanted = [features, layer.weight]
    plain = torch.autograd.grad(layer(features).square().sum(), wanted)
    speed_up_depthwise(layer)
    torch.testing.assert_close(torch.autograd.grad(layer(features).square().sum(), wanted), plain)


def trial_of(order, prediction, scores):
    features = (f(prediction) for f in (published_features, missed_shares, mask_stack))
    return Trial(order, True, np.float32(scores), *features)


def test_fitted_selectors_learn_to_avoid_the_pathway_that_lost_the_tool():
    def case(index):
        whole, part = bar(row=8 + index * 7 % 48, length=60), bar(row=8 + index * 7 % 48, length=9)
        return prediction_of(*((whole, part) if index % 2 else (part, whole))), 1 - index % 2

    trials = []
    for index in range(200):
        prediction, winner = case(index)
        scores = np.array([0.3, 0.3, 0.6], np.float32)
        scores[winner] = 1
        trials.append(trial_of(index, prediction, scores))
    model = replace(Model.load(), selectors=fit_selectors(trials, seed=0))
    for name in ("features", "auto"):
        selector = load_selector(name, model)
        assert all(selector(p).argmax() == winner for p, winner in map(case, range(200, 210)))
    cnn = model.selector_network.build()
    for prediction, winner in map(case, range(200, 210)):
        assert (cnn(torch.from_numpy(mask_stack(prediction))[None]) < 0.5) == winner


def test_with_nothing_to_learn_selectors_take_the_pathway_that_is_best_on_average():
    """Polar wins a little on most frames, and loses a few outright."""
    rng, prediction = np.random.default_rng(0), prediction_of(bar(), bar())
    scores = [(0.9, 0.1, 0.3) if rng.random() < 0.1 else (0.88, 0.9, 0.9) for _ in range(64)]
    trials = [trial_of(index, prediction, each) for index, each in enumerate(scores)]
    model = replace(Model.load(), selectors=fit_selectors(trials, seed=0))
    assert [load_selector(name, model)(prediction).argmax() for name in ("features", "auto")] == [
        0,
        0,
    ]


def test_auto_takes_the_steadier_blend_on_a_near_tie():
    prediction = prediction_of(bar(), bar())
    trials = [trial_of(index, prediction, (0.901, 0.8, 0.9)) for index in range(8)]
    model = replace(Model.load(), selectors=fit_selectors(trials, seed=0))
    assert load_selector("auto", model)(prediction).argmax() == 2


@pytest.mark.parametrize(
    ("frames", "agreeing", "wanted"),
    [(8, (0.9, 0.88, 0.9), 1), (8, (0.9, 0.5, 0.7), 0), (7, (0.9, 0.5, 0.7), 1)],
)
def test_fine_tuning_keeps_auto_unless_enough_frames_teach_a_better_one(
    monkeypatch, frames, agreeing, wanted
):
    """None of them shows a missed tool, so a new selector cannot know what to do about one."""
    monkeypatch.setattr(selector_fit, "FRAMES_TO_LEARN_MISSES", 8)
    trials = [trial_of(index, prediction_of(bar(), bar()), agreeing) for index in range(frames)]
    model = replace(Model.load(), selectors=fit_selectors(trials, 0, Model.load()))
    assert load_selector("auto", model)(prediction_of(0 * bar(), bar())).argmax() == wanted


def test_a_few_frames_do_not_teach_auto_to_prefer_a_missed_tool():
    missed, empty = prediction_of(0 * bar(), bar()), prediction_of(0 * bar(), 0 * bar())
    trials = [trial_of(index, missed, (1, 0.7, 0.9)) for index in range(0, 24, 6)]
    trials += [trial_of(index, empty, (0.85, 0.85, 0.9)) for index in range(24)]
    model = replace(Model.load(), selectors=fit_selectors(trials, seed=0))
    assert load_selector("auto", model)(missed).argmax() == 2
