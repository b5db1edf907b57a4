"""From folders of labelled frames to a model folder."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from rtseg.errors import InputError
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.segmentation.model import Card, Model, stored
from rtseg.segmentation.prediction import PATHWAYS
from rtseg.training.examples import Example, split
from rtseg.training.recipe import Recipe
from rtseg.training.run import Run, Track
from rtseg.training.selector_fit import FOLDS, fit_selectors
from rtseg.training.trials import Trial, run_trials, variants_of
from rtseg.training.unlabelled import read_unlabelled

# With fewer held-out frames than this, new selectors would be worse than inherited ones.
FRAMES_TO_REFIT = 20


@dataclass(frozen=True)
class Job:
    data: Sequence[Path]
    out: Path
    recipe: Recipe
    start: Model | None  # None starts afresh
    tool_values: str | None = None
    unlabelled: Sequence[Path] = ()


def train(job: Job, track: Track, say: Callable[[str], None]) -> Model:
    recipe, pairs = job.recipe, find_pairs(job.data)
    frames = track(read_frames(pairs, job.tool_values), "Reading", len(pairs))
    examples = [Example.of(frame, recipe.size) for frame in frames]
    training, held_out = split(examples, recipe)
    if job.start and len(held_out) < FRAMES_TO_REFIT and not recipe.held_videos:
        training, held_out = examples, []  # too few to be of use, so they are learnt from
    if job.start is None and len(held_out) < FOLDS:
        raise InputError(
            f"A new model needs {FOLDS} held-out frames to fit its selectors, and has "
            f"{len(held_out)}: add frames, or raise --hold-out."
        )
    say(f"Training on {len(training)} frames; {len(held_out)} are held out.")

    unlabelled = [
        Example.of(frame, recipe.size) for path in job.unlabelled for frame in read_unlabelled(path)
    ]
    job.out.mkdir(parents=True, exist_ok=True)
    run = Run(recipe, job.start, training, unlabelled, job.out, track, say)
    network = run.trained_network()

    total = len(held_out) * variants_of(held_out, recipe)
    trials = list(track(run_trials(network, held_out, recipe), "Testing", total))
    if job.start is None or len(held_out) >= FRAMES_TO_REFIT:
        say("Fitting the selectors.")
        selectors = fit_selectors(trials, recipe.seed)
    else:
        say("Too few frames are held out to fit selectors: keeping the starting model's.")
        selectors = job.start.selectors

    model = Model(_card(job, training, len(unlabelled), trials), stored(network), selectors)
    model.save(job.out)
    run.remove_checkpoints()
    return model


def _card(job: Job, training: Sequence[Example], unlabelled: int, trials: Sequence[Trial]) -> Card:
    """Terms and credits carry over. Folder names, which may name patients, stay out."""
    recipe = job.recipe
    card = Card(recipe.architecture, recipe.size, recipe.layout)
    if job.start:
        card = replace(job.start.card, architecture=recipe.architecture, size=recipe.size)
    run = asdict(recipe) | {
        "frames": len(training),
        "unlabelled_frames": unlabelled,
        "videos": len({e.pair.video for e in training}),
    }
    del run["held_videos"]
    scores = {}
    if plain := [trial.dice for trial in trials if trial.reported]:
        means = np.mean(plain, axis=0, dtype=float).round(4).tolist()
        scores["held_out_dice"] = dict(zip(PATHWAYS, means, strict=True))
    return replace(card, training=[*card.training, run], scores=scores)
