"""The `cpu` engine: ONNX Runtime in single precision. Only compiling imports torch."""

import hashlib
import os
from pathlib import Path

from rtseg_engines.engine import CompiledEngine
from rtseg_engines.measures import Array
from rtseg_engines.network import Network

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime

onnxruntime.disable_telemetry_events()  # in case the host program imported it first

# So that a cached graph never outlives a change to the code that rewrote it.
REWRITES = hashlib.sha256(Path(__file__).with_name("onnx_rewrites.py").read_bytes()).hexdigest()


class CpuEngine(CompiledEngine):
    name = "cpu"

    def __init__(self, network: Network, session: onnxruntime.InferenceSession) -> None:
        super().__init__(network)
        self._session = session
        self._input_names = [entry.name for entry in session.get_inputs()]

    def _run(self, inputs: list[Array]) -> Array:
        feed = dict(zip(self._input_names, inputs, strict=True))
        output: Array = self._session.run(None, feed)[0]
        return output

    @staticmethod
    def platform() -> dict[str, str]:
        # The graph is laid out for the processor when it is opened, so the processor is not here.
        return {"onnxruntime": onnxruntime.__version__, "rewrites": REWRITES}

    @staticmethod
    def compile(network: Network) -> bytes:
        import torch

        from rtseg_engines.runtimes.exporting import blank_inputs, quietly
        from rtseg_engines.runtimes.onnx_rewrites import streamline

        module = network.module()
        with quietly():
            program = torch.onnx.export(module, blank_inputs(network), dynamo=True, verbose=False)
        assert program is not None
        compiled: bytes = streamline(program.model_proto).SerializeToString()
        return compiled

    @classmethod
    def open(cls, network: Network, compiled: bytes) -> CpuEngine:
        return cls(network, open_session(compiled))


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # callers run side by side, which scales better
    options.log_severity_level = 4  # errors reach the caller as exceptions
    # Workers that spin while they wait starve the decoder on a small machine.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"], enable_fallback=0)
