"""The training loop, with its schedule and weight averaging."""

import copy
import math
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from rtseg.errors import RunError
from rtseg.training.batches import FOREIGN, USUAL, Batches, as_input
from rtseg.training.checkpoint import Checkpoint
from rtseg.training.depthwise import speed_up_depthwise
from rtseg.training.losses import anchor_loss, mask_loss, published_loss
from rtseg.training.optimisers import optimisers_for
from rtseg.training.recipe import Recipe

SLOW_FILTERS_EVERY = 8  # steps
DIVERGED = "Training diverged, so no model was written: lower --learning-rate."


class Descent:
    """Trains `network` in place, from the checkpoint if there is one."""

    def __init__(self, network: nn.Module, recipe: Recipe, checkpoint: Path) -> None:
        self._recipe = recipe
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._start = copy.deepcopy(network).eval() if recipe.foreign else None
        self._dtype = torch.bfloat16 if _has_bfloat16(self._device) else torch.float32
        self._optimisers = optimisers_for(network, recipe, self._dtype)
        decay = 0.0 if recipe.published else max(0.0, 1 - 16 / max(recipe.steps, 1))
        self._average = AveragedModel(network, None, None, get_ema_multi_avg_fn(decay), True)
        self._slow_filters = speed_up_depthwise(network) if self._device.type == "cpu" else []
        modules = nn.ModuleList([self._network, self._average])
        self._checkpoint = Checkpoint(checkpoint, modules, self._optimisers)
        self.step = self._checkpoint.restore()

    @property
    def averaged(self) -> nn.Module:
        return self._average.module

    def run(self, batches: Batches) -> Iterator[int]:
        """Yields the steps done."""
        # A GPU would wait for augmentation; a CPU has no core to spare for it.
        workers = 0 if self._device.type == "cpu" else min(torch.get_num_threads(), 12)
        steps = range(self.step, self._recipe.steps)
        # Batch norms that followed the foreign scenes would shift the answers on usual ones.
        self._network.train(not self._recipe.foreign)
        for batch in batches.loader(steps, workers):
            loss = self._descend(*(tensor.to(self._device) for tensor in batch))
            self.step += 1
            if not math.isfinite(loss):
                raise RunError(DIVERGED)
            self._checkpoint.save_if_due(self.step)
            yield self.step
        self._checkpoint.save(self.step)

    def _descend(self, pictures: Tensor, masks: Tensor, weights: Tensor) -> float:
        torch.manual_seed(self._recipe.seed + self.step)
        for kernel in self._slow_filters:
            kernel.requires_grad_(self.step % SLOW_FILTERS_EVERY == 0)
        loss = self._loss(pictures, masks.flatten(1) / 255, weights.flatten(1))
        self._network.zero_grad()
        loss.backward()
        if self._start is not None:  # with batch norms fixed, nothing else bounds a gradient
            nn.utils.clip_grad_norm_(self._network.parameters(), 5)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = _learning_rate(self._recipe, self.step)
            optimiser.step()
        self._average.update_parameters(self._network)
        return loss.item()

    def _loss(self, pictures: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
        logits = self._logits(self._network, pictures)
        if self._start is None:
            return (published_loss if self._recipe.published else mask_loss)(logits, truth, weights)
        with torch.no_grad():
            old_logits = self._logits(self._start, pictures[USUAL])
        learning = mask_loss(logits[FOREIGN], truth[FOREIGN], weights[FOREIGN])
        return learning + anchor_loss(logits[USUAL], old_logits, weights[USUAL])

    def _logits(self, network: nn.Module, pictures: Tensor) -> Tensor:
        with torch.autocast(self._device.type, torch.bfloat16, self._dtype == torch.bfloat16):
            logits: Tensor = network(as_input(pictures))
        return logits.float().flatten(1)


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _learning_rate(recipe: Recipe, step: int) -> float:
    if recipe.published:
        return recipe.learning_rate
    done = (step + 1) / recipe.steps
    return recipe.learning_rate * min(done / 0.03, 0.51 + 0.49 * math.cos(math.pi * done))
