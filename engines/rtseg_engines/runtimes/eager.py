"""The `torch` engine: plain eager torch on the CPU, the reference for all others."""

import torch

from rtseg_engines.engine import Engine
from rtseg_engines.measures import Array
from rtseg_engines.network import Network


class EagerEngine(Engine):
    name = "torch"

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self._module = network.build().eval()

    def _run(self, inputs: list[Array]) -> Array:
        with torch.inference_mode():
            output: torch.Tensor = self._module(*map(torch.tensor, inputs))
        return output.numpy()
