"""What the `cuda` and `tensorrt` engines share: half precision, a CUDA graph and transfers."""

import copy
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from rtseg_engines.engine import CompiledEngine
from rtseg_engines.errors import EngineError
from rtseg_engines.measures import Array
from rtseg_engines.network import Network
from rtseg_engines.runtimes.exporting import blank_inputs

# One for all engines: a graph may not be recorded while another thread waits on the GPU.
_TURN = threading.RLock()


class HalfPrecision(nn.Module):
    """A copy of a module that computes in float16, with float32 inputs and output."""

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = copy.deepcopy(module).half()
        self.eval()

    def forward(self, *inputs: Tensor) -> Tensor:
        output: Tensor = self.module(*(tensor.half() for tensor in inputs))
        return output.float()


class GpuEngine(CompiledEngine):
    """Callers with GPU work of their own call `upload`, `forward` and `download` in one `turn`."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__(network)
        self.device, self._is_cuda = device, device.type == "cuda"
        with self.turn():
            self._inputs = blank_inputs(network, device)
            self._replay, self._output = self._record()

    @abstractmethod
    def _enqueue(self) -> Tensor:
        """Start the network on `_inputs`, on the current stream."""

    @contextmanager
    def turn(self) -> Iterator[None]:
        host_autocast_off = torch.autocast("cuda" if self._is_cuda else "cpu", enabled=False)
        with _TURN, torch.inference_mode(), host_autocast_off:
            yield

    def upload(self, arrays: Sequence[Array]) -> list[Tensor]:
        """Arrays of one type, with any strides, in one transfer that nothing waits for."""
        sizes = [array.size for array in arrays]
        dtype = getattr(torch, arrays[0].dtype.name)
        # torch reuses pinned blocks, each only once its transfer is over.
        staging = torch.empty(sum(sizes), dtype=dtype, device="cpu", pin_memory=self._is_cuda)
        for array, part in zip(arrays, staging.split(sizes), strict=True):
            np.copyto(part.numpy().reshape(array.shape), array)
        parts = staging.to(self.device, non_blocking=True).split(sizes)
        return [part.view(array.shape) for array, part in zip(arrays, parts, strict=True)]

    def forward(self, *inputs: Tensor) -> Tensor:
        """Start the network without waiting. The next call overwrites the output."""
        for bound, tensor in zip(self._inputs, inputs, strict=True):
            bound.copy_(tensor)
        self._replay()
        return self._output

    def download(self, tensor: Tensor) -> Array:
        """Wait for the GPU, and return a copy."""
        return tensor.to("cpu", copy=True, memory_format=torch.contiguous_format).numpy()

    def _run(self, inputs: list[Array]) -> Array:
        with self.turn():
            return self.download(self.forward(*self.upload(inputs)))

    def _record(self) -> tuple[Callable[[], object], Tensor]:
        """One launch in place of hundreds, which would take longer than the arithmetic."""
        stream = torch.cuda.Stream(self.device)
        stream.wait_stream(torch.cuda.current_stream(self.device))
        with torch.cuda.stream(stream):
            for _ in range(3):  # choosing kernels and allocating cannot be recorded
                self._enqueue()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            output = self._enqueue()
        return graph.replay, output


def current_gpu() -> torch.device:
    if not torch.cuda.is_available():
        raise EngineError(
            f"torch {torch.__version__} cannot use this GPU: install a CUDA build of torch "
            "that suits the driver (see pytorch.org), or use --engine cpu."
        )
    return torch.device("cuda", torch.cuda.current_device())


def gpu_platform() -> dict[str, str]:
    properties = torch.cuda.get_device_properties(current_gpu())
    return {
        "gpu": f"{properties.name} {properties.major}.{properties.minor}",
        "torch": torch.__version__,
        "cuda": str(torch.version.cuda),
        "precision": "float16",
    }
