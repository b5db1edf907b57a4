"""The training loop: loss, schedule, weight averaging and checkpoints."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from rtseg.training.batches import Batches
from rtseg.training.depthwise import speed_up_depthwise
from rtseg.training.recipe import Recipe

CHECKPOINT_EVERY_S = 30


class Descent:
    """Trains `network` in place, from the checkpoint if there is one."""

    def __init__(self, network: nn.Module, recipe: Recipe, checkpoint: Path) -> None:
        self._recipe, self._checkpoint = recipe, checkpoint
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimiser = _optimiser(network, recipe)
        decay = 0.0 if recipe.published else max(0.0, 1 - 16 / max(recipe.steps, 1))
        self._average = AveragedModel(network, None, None, get_ema_multi_avg_fn(decay), True)
        if self._device.type == "cpu":
            speed_up_depthwise(network)
        self.step = self._restore() if checkpoint.exists() else 0

    @property
    def averaged(self) -> nn.Module:
        return self._average.module

    def run(self, batches: Batches) -> Iterator[tuple[int, float]]:
        """Yields the steps done and the loss."""
        # A GPU would wait for augmentation; a CPU has no core to spare for it.
        workers = 0 if self._device.type == "cpu" else min(torch.get_num_threads(), 12)
        steps = range(self.step, self._recipe.steps)
        saved_at = time.monotonic()
        self._network.train()
        for batch in torch.utils.data.DataLoader(batches, None, sampler=steps, num_workers=workers):
            loss = self._descend(*(tensor.to(self._device) for tensor in batch))
            self.step += 1
            if time.monotonic() - saved_at > CHECKPOINT_EVERY_S or self.step == steps.stop:
                self._save()
                saved_at = time.monotonic()
            yield self.step, loss

    def _descend(self, pictures: Tensor, masks: Tensor, weights: Tensor) -> float:
        torch.manual_seed(self._recipe.seed + self.step)
        for group in self._optimiser.param_groups:
            group["lr"] = _learning_rate(self._recipe, self.step)
        pictures = pictures.contiguous(memory_format=torch.channels_last) / 255
        with torch.autocast(self._device.type, torch.bfloat16, _has_bfloat16(self._device)):
            logits = self._network(pictures)
        criterion = _published_loss if self._recipe.published else _loss
        loss = criterion(logits.float().flatten(1), masks.flatten(1) / 255, weights.flatten(1))
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self._average.update_parameters(self._network)
        return loss.item()

    def _save(self) -> None:
        state = {"step": torch.tensor(self.step)}
        state |= nn.ModuleList([self._network, self._average]).state_dict(prefix="modules/")
        for index, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{index}/{name}": value for name, value in moments.items()}
        partial = self._checkpoint.with_suffix(".partial")
        safetensors.torch.save_file({k: v.contiguous() for k, v in state.items()}, partial)
        partial.replace(self._checkpoint)

    def _restore(self) -> int:
        state = safetensors.torch.load_file(self._checkpoint)
        modules, optimiser = {}, self._optimiser.state_dict()
        parameters = self._optimiser.param_groups[0]["params"]
        for key, value in state.items():
            match key.split("/"):
                case "modules", name:
                    modules[name] = value
                case "optimiser", index, name:
                    # The fused optimiser needs its moments laid out as their parameters are.
                    like = parameters[int(index)] if value.ndim else value
                    moments = optimiser["state"].setdefault(int(index), {})
                    moments[name] = torch.empty_like(like).copy_(value)
        nn.ModuleList([self._network, self._average]).load_state_dict(modules)
        self._optimiser.load_state_dict(optimiser)
        return int(state["step"])


def _has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is far slower than float32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    if recipe.published:
        return torch.optim.Adam(network.parameters(), betas=(0.2, 0.8), eps=1e-7)
    return torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), weight_decay=0.02, fused=True)


def _learning_rate(recipe: Recipe, step: int) -> float:
    if recipe.published:
        return recipe.learning_rate
    done = (step + 1) / recipe.steps
    return recipe.learning_rate * min(done / 0.03, 0.51 + 0.49 * math.cos(math.pi * done))


def _dice_loss(logits: Tensor, truth: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    predicted = logits.sigmoid() * weights
    overlap, total = (predicted * truth).sum(1), (predicted + truth * weights).sum(1)
    return (1 - (2 * overlap + smoothing) / (total + smoothing)).mean()


def _published_loss(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    return _dice_loss(logits, truth, weights, smoothing=1)


def _loss(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Dice for each picture, as it is scored. The smoothing gives tool-free ones a gradient."""
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, truth, weights)
    return cross_entropy + _dice_loss(logits, truth, weights, smoothing=0.0015 * truth.shape[1])
