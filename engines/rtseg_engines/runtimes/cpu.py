"""The `cpu` engine: ONNX Runtime in single precision. Only compiling imports torch."""

import logging
import os
import warnings

from rtseg_engines.engine import Engine
from rtseg_engines.network import Array, Network

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import

import onnxruntime

onnxruntime.disable_telemetry_events()


class CpuEngine(Engine):
    name = "cpu"

    def __init__(self, network: Network, compiled: bytes, threads: int) -> None:
        super().__init__(network)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Workers that spin while they wait starve the decoder on a small machine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(compiled, options, ["CPUExecutionProvider"])
        self._input_names = [entry.name for entry in self._session.get_inputs()]

    def _run(self, inputs: list[Array]) -> Array:
        output: Array = self._session.run(None, dict(zip(self._input_names, inputs, strict=True)))[
            0
        ]
        return output

    @staticmethod
    def platform() -> dict[str, str]:
        return {"onnxruntime": onnxruntime.__version__}

    @staticmethod
    def compile(network: Network) -> bytes:
        import torch

        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        inputs = tuple(torch.zeros(shape) for shape in network.input_shapes)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            program = torch.onnx.export(network.build().eval(), inputs, dynamo=True, verbose=False)
        assert program is not None
        return program.model_proto.SerializeToString()
