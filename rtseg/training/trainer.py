"""From folders of labelled frames to a model folder."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np
import torch

from rtseg.errors import InputError, RunError
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.model_folder import Tensors
from rtseg.segmentation.model import Card, Model, stored
from rtseg.segmentation.networks import MobileUNet, segmentation_network
from rtseg.training.batches import Batches
from rtseg.training.descent import DIVERGED, Descent
from rtseg.training.examples import Example, split
from rtseg.training.merging import merge
from rtseg.training.pruning import pruned
from rtseg.training.recipe import Recipe
from rtseg.training.selector_fit import FOLDS, fit_selectors
from rtseg.training.trials import Trial, mean_dice, run_trials, variants_of
from rtseg.writable import make_writable

# With fewer held-out frames than this, new selectors would be worse than inherited ones.
FRAMES_TO_REFIT = 20
# A run has diverged if its Dice on so many of its own training frames falls by this much.
FRAMES_TO_WATCH, WORST_FALL = 16, 0.3
NOTABLE_FALL = 0.01  # in held-out Dice

log = logging.getLogger(__name__)


class Track(Protocol):
    def __call__[T](
        self, items: Iterable[T], what: str, total: int, done: int = 0
    ) -> Iterable[T]: ...


@dataclass(frozen=True)
class Job:
    data: Sequence[Path]
    out: Path
    recipe: Recipe
    start: Model | None  # None starts afresh
    tool_values: str | None = None


def train(job: Job, track: Track, say: Callable[[str], None]) -> Model:
    recipe, pairs = job.recipe, find_pairs(job.data)
    frames = track(read_frames(pairs, job.tool_values, needs_tool=True), "Reading", len(pairs))
    examples = [Example.of(frame, recipe.size) for frame in frames]
    training, held_out = split(examples, recipe, FRAMES_TO_REFIT if job.start else 0)
    if job.start is None and len(held_out) < FOLDS:
        raise InputError(
            f"A new model needs {FOLDS} held-out frames to fit its selectors, and has "
            f"{len(held_out)}: add frames, or raise --hold-out."
        )
    videos = ", ".join(dict.fromkeys(example.pair.video for example in held_out))
    origin = f", from {videos}" if videos else ""
    say(f"Training on {len(training)} frames; {len(held_out)} are held out{origin}.")

    torch.manual_seed(recipe.seed)
    batches = Batches(training, recipe)
    network = _starting_network(job, batches)
    make_writable(job.out)
    checkpoint = job.out / f"checkpoint-{_fingerprint(job, training)}.safetensors"
    for other in set(job.out.glob("checkpoint-*.safetensors")) - {checkpoint}:
        say(f"Not resuming from {other}, which had other data or options.")
    before = mean_dice(run_trials(network, held_out, recipe, 1)) if job.start else {}
    sample = training[:: -(-len(training) // FRAMES_TO_WATCH)]
    least_skill = _skill(network, sample, recipe) - WORST_FALL if job.start else 0
    descent = Descent(network, recipe, checkpoint)
    if descent.step:
        say(f"Resuming from step {descent.step}.")
    for _ in track(descent.run(batches), "Training", recipe.steps, descent.step):
        pass
    if job.start and recipe.keep:
        merge(descent.averaged, job.start.module(), recipe.keep)

    weights = stored(descent.averaged)
    if not all(np.isfinite(value).all() for value in weights.values()):
        raise RunError(DIVERGED)
    if least_skill > 0 and _skill(descent.averaged, sample, recipe) < least_skill:
        raise RunError(DIVERGED)

    variants = variants_of(held_out, recipe)
    untracked = run_trials(descent.averaged, held_out, recipe, variants)
    trials = list(track(untracked, "Testing", len(held_out) * variants)) if held_out else []
    after = mean_dice(trials)
    for pathway, dice in after.items():
        change = f", from {before[pathway]:.3f} before training" if before else ""
        say(f"Held-out Dice, {pathway}: {dice:.3f}{change}")
    if before and after["blend"] < before["blend"] - NOTABLE_FALL:
        log.warning(
            "The starting model did better on the held-out frames, so compare the two with "
            "rtseg-eval. More varied frames, or a higher --keep, may help."
        )
    selectors = _selectors(job, trials, len(held_out), say)

    model = Model(_card(job, training, after), weights, selectors)
    model.save(job.out)
    checkpoint.unlink(missing_ok=True)
    return model


def _selectors(job: Job, trials: list[Trial], frames: int, say: Callable[[str], None]) -> Tensors:
    if job.start and frames < FRAMES_TO_REFIT:
        say("Too few frames are held out to fit selectors: keeping the starting model's.")
        return job.start.selectors
    say("Fitting the selectors.")
    selectors = fit_selectors(trials, job.recipe.seed, job.start)
    if job.start:
        is_kept = selectors["auto.output"] is job.start.selectors["auto.output"]
        say("Keeping the starting model's auto." if is_kept else "Fitted a new auto.")
    return selectors


def _starting_network(job: Job, batches: Batches) -> torch.nn.Module:
    if job.start is None:
        return segmentation_network(job.recipe.architecture, pretrained=True)
    network = job.start.module()
    if job.recipe.architecture == job.start.card.architecture:
        return network
    assert isinstance(network, MobileUNet)
    return pruned(network, batches)


def _skill(network: torch.nn.Module, examples: Sequence[Example], recipe: Recipe) -> float:
    return mean_dice(run_trials(network, examples, recipe, 1)).get("blend", 0)


def _fingerprint(job: Job, training: Sequence[Example]) -> str:
    """Names a run, so that it resumes from its own checkpoint and no other."""
    digest = hashlib.sha256(repr(job.recipe).encode())
    start = job.start.weights.values() if job.start else []
    for array in [*sorted(start, key=np.ndarray.tobytes), *(e.layers for e in training)]:
        digest.update(array.tobytes())
    return digest.hexdigest()[:12]


def _card(job: Job, training: Sequence[Example], held_out_dice: dict[str, float]) -> Card:
    """Terms and credits carry over. Folder names, which may name patients, stay out."""
    recipe = job.recipe
    card = Card(recipe.architecture, recipe.size, recipe.layout, recipe.rect_share)
    if job.start:
        card = replace(job.start.card, architecture=recipe.architecture, size=recipe.size)
    run = asdict(recipe) | {
        "frames": len(training),
        "videos": len({e.pair.video for e in training}),
    }
    del run["held_videos"]
    scores = {"held_out_dice": held_out_dice} if held_out_dice else {}
    return replace(card, training=[*card.training, run], scores=scores)
