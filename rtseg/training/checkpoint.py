"""All that a training run remembers, in one file."""

import time
import zlib
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.optim import Optimizer

from rtseg.errors import InputError, RunError

EVERY_S = 30


class Checkpoint:
    def __init__(self, path: Path, modules: nn.Module, optimisers: Sequence[Optimizer]) -> None:
        self._path, self._modules = path, modules
        self._saved_at = time.monotonic()
        names = {parameter: name for name, parameter in modules.named_parameters()}
        # By name, each parameter and what its optimiser remembers of it.
        self._owners: dict[str, tuple[Tensor, dict[str, Tensor]]] = {
            names[parameter]: (parameter, optimiser.state[parameter])
            for optimiser in optimisers
            for parameter in optimiser.param_groups[0]["params"]
        }

    def save_if_due(self, step: int) -> None:
        if time.monotonic() - self._saved_at > EVERY_S:
            self.save(step)

    def save(self, step: int) -> None:
        state = {"step": torch.tensor(step), **self._modules.state_dict(prefix="modules/")}
        for owner, (_, moments) in self._owners.items():
            state |= {f"moments/{owner}/{name}": value for name, value in moments.items()}
        state = {key: value.cpu().contiguous() for key, value in state.items()}
        partial = self._path.with_suffix(".partial")
        try:
            safetensors.torch.save_file(state | {"checksum": _checksum(state)}, partial)
        except SafetensorError as error:
            raise RunError(f"Cannot write {self._path} ({error}): make room, and rerun.") from error
        partial.replace(self._path)
        self._saved_at = time.monotonic()

    def restore(self) -> int:
        """Gives the steps done; 0 if nothing has been saved."""
        if not self._path.exists():
            return 0
        damaged = InputError(f"{self._path} is damaged: delete it to start again.")
        try:
            state, modules = safetensors.torch.load_file(self._path), {}
        except SafetensorError as error:
            raise damaged from error
        if "checksum" in state and state.pop("checksum") != _checksum(state):
            raise damaged
        for key, value in state.items():
            match key.split("/"):
                case "modules", name:
                    modules[name] = value
                case "moments", owner, name:
                    parameter, moments = self._owners[owner]
                    # The fused optimiser needs its moments laid out as their parameters are.
                    like = parameter if value.ndim else value.to(parameter.device)
                    moments[name] = torch.empty_like(like).copy_(value)
        self._modules.load_state_dict(modules)
        return int(state["step"])


def _checksum(state: dict[str, Tensor]) -> Tensor:
    """After a power cut, a file may have its full length and zeros in place of weights."""
    parts = (zlib.crc32(v.numpy().data, zlib.crc32(name.encode())) for name, v in state.items())
    return torch.tensor(sum(parts))
