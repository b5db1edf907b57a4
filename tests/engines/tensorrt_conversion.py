"""Run by `make check-tensorrt`, with torch-tensorrt-rtx. It needs no GPU, and runs no engine."""

from unittest.mock import create_autospec

import pytest
import torch

from engine_doubles import gated_network
from rtseg.segmentation.model import Model
from rtseg.segmentation.networks import PaperPair
from rtseg.tools.conic_model import ConicModel
from rtseg_engines import Network
from rtseg_engines.runtimes import tensorrt as runtime
from rtseg_engines.runtimes.exporting import quietly
from rtseg_engines.runtimes.tensorrt import TensorRtEngine

NETWORKS = [
    *Model.load().networks(),
    ConicModel.load().network,
    Network("published", "untrained", ((2, 3, 256, 256),), PaperPair),
    gated_network(),
]


@pytest.fixture
def trt(monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: (9, 0))
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    with quietly():
        import torch_tensorrt  # noqa: F401  (it makes `tensorrt` name the RTX build)
    import tensorrt

    return tensorrt


@pytest.fixture
def graphs(trt, monkeypatch):
    """Lists each graph that TensorRT builds. Only loading its plan, which needs a GPU, is faked."""
    built, serialise = [], trt.Builder.build_serialized_network

    def watched(builder, graph, config):
        built.append((builder, graph))  # a graph lives only as long as its builder
        return serialise(builder, graph, config)

    def loaded(_, plan):
        engine = create_autospec(trt.ICudaEngine, instance=True)
        engine.serialize.return_value = bytes(plan)
        engine.get_aliased_input_tensor.return_value = None
        return engine

    monkeypatch.setattr(trt.Builder, "build_serialized_network", watched)
    monkeypatch.setattr(trt.Runtime, "deserialize_cuda_engine", loaded)
    return built


@pytest.mark.parametrize("network", NETWORKS, ids=lambda network: network.name)
def test_converts_whole_in_half_precision_and_serialises(network, trt, graphs):
    plan = TensorRtEngine.compile(network)
    ((_, graph),) = graphs
    inputs = [graph.get_input(index) for index in range(graph.num_inputs)]
    assert tuple(tuple(tensor.shape) for tensor in inputs) == network.input_shapes
    assert graph.num_outputs == 1
    assert {tensor.dtype for tensor in [*inputs, graph.get_output(0)]} == {trt.float32}
    in_float32 = [layer.type for layer in graph if layer.get_output(0).dtype == trt.float32]
    assert in_float32 == [trt.LayerType.CAST]
    assert len(plan) > sum(weights.numel() for weights in network.build().parameters())


def test_an_operator_that_does_not_convert_is_an_error(graphs):
    class Median(torch.nn.Module):
        def forward(self, values):
            return values.median(dim=0).values

    with pytest.raises(RuntimeError, match="not currently fully supported"):
        TensorRtEngine.compile(Network("median", "1", ((3, 3),), Median))
    assert not graphs


def test_running_calls_only_what_tensorrt_has(trt, monkeypatch):
    context = create_autospec(trt.IExecutionContext, instance=True)
    engine = create_autospec(trt.ICudaEngine, instance=True, num_io_tensors=3)
    engine.create_execution_context.return_value = context
    engine.get_tensor_name.side_effect = ["pictures", "hints", "output"].__getitem__
    engine.get_tensor_shape.side_effect = {"output": (2, 1, 12, 16)}.__getitem__
    monkeypatch.setattr(type(runtime._runtime()), "deserialize_cuda_engine", lambda *_: engine)
    monkeypatch.setattr(torch.cuda, "current_stream", create_autospec(torch.cuda.current_stream))
    monkeypatch.setattr(TensorRtEngine, "_record", lambda self: (self._enqueue, self._result))

    opened = TensorRtEngine(gated_network(), b"plan", torch.device("cpu"))
    with opened.turn():
        output = opened.forward(*map(torch.ones, opened.network.input_shapes))
    context.set_tensor_address.assert_called_with("output", output.data_ptr())
    assert (context.set_tensor_address.call_count, context.execute_async_v3.call_count) == (3, 1)
