"""The `tensorrt` engine: compiled whole by torch-tensorrt, and run under a CUDA graph.

The cache holds TensorRT's own plan rather than an exported torch program, so opening an engine
unpickles nothing and does not import torch-tensorrt.
"""

import platform
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from rtseg_engines.network import Network
from rtseg_engines.runtimes.exporting import blank_inputs, quietly
from rtseg_engines.runtimes.gpu import GpuEngine, HalfPrecision, current_gpu, gpu_platform


class TensorRtEngine(GpuEngine):
    name = "tensorrt"

    def __init__(self, network: Network, plan: bytes, device: torch.device) -> None:
        self._engine = _runtime().deserialize_cuda_engine(plan)
        if self._engine is None:
            raise RuntimeError("TensorRT rejects the compiled plan")
        self._context = self._engine.create_execution_context()
        # torch-tensorrt adds the inputs in order, then the output.
        self._names = [self._engine.get_tensor_name(i) for i in range(self._engine.num_io_tensors)]
        shape = tuple(self._engine.get_tensor_shape(self._names[-1]))
        self._result = torch.empty(shape, dtype=torch.float32, device=device)
        super().__init__(network, device)

    def _enqueue(self) -> Tensor:
        for name, tensor in zip(self._names, [*self._inputs, self._result], strict=True):
            self._context.set_tensor_address(name, tensor.data_ptr())
        if not self._context.execute_async_v3(torch.cuda.current_stream().cuda_stream):
            raise RuntimeError("TensorRT cannot start the network")
        return self._result

    @staticmethod
    def platform() -> dict[str, str]:
        import tensorrt

        return gpu_platform() | {
            "tensorrt": tensorrt.__version__,
            "torch-tensorrt": version("torch-tensorrt"),
            "system": f"{platform.system()} {platform.machine()}",
        }

    @staticmethod
    def compile(network: Network) -> bytes:
        """Raises if any operator does not convert: no part is left to torch."""
        module, inputs = HalfPrecision(network.module()), blank_inputs(network)
        _replace_hard_swish(module)
        with quietly(), tempfile.TemporaryDirectory() as scratch:
            from torch_tensorrt.dynamo import convert_exported_program_to_serialized_trt_engine

            plan: bytes = convert_exported_program_to_serialized_trt_engine(
                torch.export.export(module, inputs),
                arg_inputs=inputs,
                require_full_compilation=True,
                min_block_size=1,
                offload_module_to_cpu=True,  # the weights reach the GPU only inside the plan
                # The default is one file for all users, which two builds would tear.
                timing_cache_path=str(Path(scratch, "timings")),
            )
        return plan

    @classmethod
    def open(cls, network: Network, compiled: bytes) -> TensorRtEngine:
        return cls(network, compiled, current_gpu())


class _HardSwish(nn.Module):
    """Two layers in float16. torch's own converts to five in float32, between two casts."""

    def forward(self, features: Tensor) -> Tensor:
        return features * nn.functional.hardsigmoid(features)


def _replace_hard_swish(module: nn.Module) -> None:
    for name, part in list(module.named_modules()):
        if isinstance(part, nn.Hardswish):
            module.set_submodule(name, _HardSwish())


@cache
def _runtime() -> Any:
    """Kept for good, because it must outlive every engine."""
    import tensorrt

    return tensorrt.Runtime(tensorrt.Logger(tensorrt.Logger.ERROR))
