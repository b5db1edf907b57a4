"""The `cuda` engine: plain torch in half precision, under a CUDA graph."""

import torch
from torch import Tensor

from rtseg_engines.network import Network
from rtseg_engines.runtimes.gpu import GpuEngine, HalfPrecision, current_gpu, gpu_platform


class CudaEngine(GpuEngine):
    name = "cuda"

    def __init__(self, network: Network, device: torch.device) -> None:
        self._module = HalfPrecision(network.module()).to(device)
        for weights in self._module.parameters():
            if weights.ndim == 4:  # tensor cores convolve with channels last
                weights.data = weights.data.to(memory_format=torch.channels_last)
        super().__init__(network, device)

    def _enqueue(self) -> Tensor:
        output: Tensor = self._module(*self._inputs)
        return output

    @staticmethod
    def platform() -> dict[str, str]:
        return gpu_platform()

    @staticmethod
    def compile(network: Network) -> bytes:
        """Nothing: the empty cache entry records that this GPU passed verification."""
        return b""

    @classmethod
    def open(cls, network: Network, compiled: bytes) -> CudaEngine:
        return cls(network, current_gpu())
