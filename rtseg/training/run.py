"""The descents that lead from a starting model to a trained network, and their checkpoints."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
import torch
from torch import nn

from rtseg.segmentation.model import Model
from rtseg.segmentation.networks import MobileUNet, segmentation_network
from rtseg.training.batches import Batches
from rtseg.training.descent import Descent
from rtseg.training.distillation import Distillation, Lessons
from rtseg.training.examples import Example
from rtseg.training.objectives import Objective, PublishedObjective
from rtseg.training.pruning import pruned
from rtseg.training.recipe import Recipe
from rtseg.training.teacher import Teacher, TeacherObjective

T = TypeVar("T")

TEACHER_BATCH, TEACHER_LEARNING_RATE = 6, 1e-3


class Track(Protocol):
    def __call__(self, items: Iterable[T], what: str, total: int, done: int = 0) -> Iterable[T]: ...


@dataclass
class Run:
    recipe: Recipe
    start: Model | None
    examples: Sequence[Example]
    unlabelled: Sequence[Example]
    folder: Path
    track: Track
    say: Callable[[str], None]

    def trained_network(self) -> nn.Module:
        teacher = self._trained_teacher() if self.recipe.teacher_steps else None
        torch.manual_seed(self.recipe.seed)
        batches = Batches(self.examples, self.recipe)
        network = self._starting_network(batches)
        if teacher is None:
            objective = PublishedObjective if self.recipe.published else Objective
            return self._descend("Training", objective(network), batches)
        assert isinstance(network, MobileUNet)
        lessons = Lessons(self.examples, self.unlabelled, self.recipe)
        return self._descend("Distilling", Distillation(network, teacher), lessons)

    def remove_checkpoints(self) -> None:
        for checkpoint in self.folder.glob(f"checkpoint-{self._fingerprint}-*"):
            checkpoint.unlink()

    def _starting_network(self, batches: Batches) -> nn.Module:
        if self.start is None:
            return segmentation_network(self.recipe.architecture, pretrained=True)
        network = self.start.module()
        if self.recipe.architecture == self.start.card.architecture:
            return network
        assert isinstance(network, MobileUNet)
        return pruned(network, batches)

    def _trained_teacher(self) -> Teacher:
        recipe = replace(
            self.recipe,
            steps=self.recipe.teacher_steps,
            learning_rate=TEACHER_LEARNING_RATE,
            batch=TEACHER_BATCH,
        )
        torch.manual_seed(recipe.seed)
        batches = Batches(self.examples, recipe, polar=False)
        teacher = self._descend("Teacher", TeacherObjective(Teacher(pretrained=True)), batches)
        assert isinstance(teacher, Teacher)
        return teacher

    def _descend(self, stage: str, objective: Objective, batches: Batches) -> nn.Module:
        checkpoint = self.folder / f"checkpoint-{self._fingerprint}-{stage.lower()}.safetensors"
        descent = Descent(objective, batches.recipe, checkpoint)
        if descent.step:
            self.say(f"{stage}: resuming from step {descent.step}.")
        for _ in self.track(descent.run(batches), stage, batches.recipe.steps, descent.step):
            pass
        return descent.averaged

    @cached_property
    def _fingerprint(self) -> str:
        """Names a run, so that it resumes from its own checkpoints and no others."""
        digest = hashlib.sha256(repr(self.recipe).encode())
        start = self.start.weights.values() if self.start else []
        pictures = (example.layers for example in [*self.examples, *self.unlabelled])
        for array in [*sorted(start, key=np.ndarray.tobytes), *pictures]:
            digest.update(array.tobytes())
        return digest.hexdigest()[:12]
