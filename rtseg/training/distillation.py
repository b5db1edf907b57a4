"""Learning from a teacher's masks and features, which needs no labels."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rtseg.segmentation.networks import MobileUNet, conv_block
from rtseg.training.batches import Batches, as_tensor, pixel_weights
from rtseg.training.examples import Example
from rtseg.training.objectives import Objective, mask_loss
from rtseg.training.recipe import Recipe
from rtseg.training.teacher import FEATURES, Teacher
from rtseg.views.warps import as_grid

UNLABELLED = 2  # scenes in each batch; one more is a blend of two, which has no label either
TEACHERS_SAY = 0.4  # in the target for a scene that has a label


class Lessons(Batches):
    """One scene serves both views, since the teacher's look at it is most of the cost."""

    def __init__(
        self, examples: Sequence[Example], unlabelled: Sequence[Example], recipe: Recipe
    ) -> None:
        super().__init__(examples, recipe)
        self._unlabelled = Batches(unlabelled, recipe) if unlabelled else None

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        """Rectangular pictures, and their masks with the teacher's say in each; then the grids
        that unroll them; and the pixel weights of both views."""
        rng = np.random.default_rng([self.recipe.seed, step])
        warps = [self.draw_warps(rng) for _ in range(self.recipe.batch)]
        scenes, says = [], []
        for index, each in enumerate(warps):
            source = self._unlabelled if self._unlabelled and index < UNLABELLED else self
            scene, is_blend = source.scene(each, rng), index == UNLABELLED
            if is_blend:
                share = rng.uniform(0.5, 0.9)
                scene = cv2.addWeighted(scene, share, self.scene(each, rng), 1 - share, 0)
            scenes.append(scene)
            says.append(TEACHERS_SAY if source is self and not is_blend else 1.0)
        grids = np.stack([as_grid(each.to_polar, each.visible.shape) for each in warps])
        weights = [pixel_weights(each, by_area) for by_area in (False, True) for each in warps]
        return as_tensor(scenes), torch.tensor(says), torch.from_numpy(grids), as_tensor(weights)


class Distillation(Objective):
    network: MobileUNet

    def __init__(self, network: MobileUNet, teacher: Teacher) -> None:
        super().__init__(network)
        self._teach = teacher.eval().with_features  # not a submodule: it neither learns nor saves
        self.to_teachers = nn.Sequential(
            conv_block(network.FEATURES, 256, 1), nn.Conv2d(256, FEATURES, 1)
        )

    def forward(self, scenes: Tensor, says: Tensor, grids: Tensor, weights: Tensor) -> Tensor:  # type: ignore[override]
        pictures, labels = (scenes / 255).split(3, 1)
        with torch.no_grad():
            advice, wanted = (answer.float() for answer in self._teach(pictures))
        rect = torch.cat([pictures, labels.lerp(advice.sigmoid(), says[:, None, None, None])], 1)
        polar = functional.grid_sample(rect, grids, "bilinear", "border", False)
        views, targets = torch.cat([rect, polar]).split(3, 1)
        logits, features = self.network.with_features(
            views.contiguous(memory_format=torch.channels_last)
        )
        # What all of the teacher's tokens share says nothing, and would swamp the rest.
        wanted = wanted - wanted.mean((0, 2, 3), keepdim=True)
        likeness = functional.cosine_similarity(self.to_teachers(features[: len(rect)]), wanted)
        return mask_loss(logits, targets, weights) + 1 - likeness.mean()
