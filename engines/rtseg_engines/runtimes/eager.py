"""The `torch` engine: plain eager torch on the CPU, the reference for all others."""

import torch

from rtseg_engines.engine import Engine
from rtseg_engines.measures import Array
from rtseg_engines.network import Network


class EagerEngine(Engine):
    name = "torch"

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self._module = network.module()

    def _run(self, inputs: list[Array]) -> Array:
        tensors = [torch.tensor(each, device="cpu") for each in inputs]
        with torch.inference_mode(), torch.autocast("cpu", enabled=False):
            output: torch.Tensor = self._module(*tensors)
        return output.numpy()
