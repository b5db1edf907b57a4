"""Small networks, and the GPU engine's own code on torch's CPU device."""

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from rtseg_engines import Network
from rtseg_engines.runtimes.cuda import CudaEngine


class Gated(nn.Module):
    """Two inputs, and each pattern that the cpu engine rewrites."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.Hardswish())
        self.gate = nn.Conv2d(8, 8, 1)
        self.head = nn.Conv2d(8 + 4, 1, 3, padding=1)
        self.register_buffer("spread", torch.tensor([0.2, 0.3, 0.5]).view(1, 3, 1, 1))

    def forward(self, pictures, hints):
        features = self.stem((pictures - 0.5) / self.spread)
        features = features * self.gate(features.mean((2, 3), keepdim=True)).sigmoid()
        doubled = nn.functional.interpolate(features, scale_factor=2.0)
        return self.head(torch.cat([doubled, hints], 1))


def gated_network(seed=0, name="gated"):
    def build():
        torch.manual_seed(seed)
        return Gated()

    return Network(name, f"seed {seed}", ((2, 3, 12, 16), (2, 4, 12, 16)), build)


class TensorCores(TorchFunctionMode):
    """Sums half-precision convolutions in float32, as a GPU does. A CPU's own are very slow."""

    def __torch_function__(self, function, types, arguments=(), options=None):
        if function is not torch.conv2d:
            return function(*arguments, **options or {})
        tensors, geometry = arguments[:3], arguments[3:]
        assert all(each is None or each.dtype == torch.half for each in tensors)
        widened = (each if each is None else each.float() for each in tensors)
        return function(*widened, *geometry).half()


class SimulatedGpuEngine(CudaEngine):
    """In place of a CUDA graph, which also answers in one tensor that it reuses."""

    def __init__(self, network, device="cpu"):
        super().__init__(network, torch.device(device))

    def _enqueue(self):
        with TensorCores():
            return super()._enqueue()

    def _record(self):
        output = self._enqueue()
        return lambda: output.copy_(self._enqueue()), output
