from collections import Counter

import numpy as np
import onnx
import pytest

from engine_doubles import gated_network
from rtseg_engines.runtimes.cpu import CpuEngine, open_session
from rtseg_engines.runtimes.onnx_rewrites import streamline


def test_each_pattern_is_rewritten_and_nothing_is_left_of_it():
    nodes = onnx.load_from_string(CpuEngine.compile(gated_network())).graph.node
    counts = Counter(node.op_type for node in nodes)
    assert (counts["ReduceMean"], counts["GlobalAveragePool"], counts["Resize"]) == (0, 1, 1)
    assert (counts["ConvTranspose"], counts["Div"], counts["Concat"]) == (1, 0, 0)


@pytest.mark.parametrize(
    "body",
    [
        "y = ReduceMean(x, channel_and_row)",
        "y = ReduceMean<keepdims=0>(x, picture)",
        "m = ReduceMean(x, channel_and_row)\n y = Mul(x, m)",
        "d = Div(x, by_row)\n y = Conv(d, weights)",
        "d = Div(x, x)\n y = Conv(d, weights)",
        "c = Concat<axis=2>(x, x)\n y = Conv(c, weights)",
        "c = Concat<axis=1>(x, x)\n y = Conv<group=2>(c, weights)",
        'r = Resize<mode="linear">(x, , twice)\n'
        "y = Conv<pads=[1,1,1,1], strides=[1,1], dilations=[1,1]>(r, wide)",
    ],
)
def test_look_alikes_keep_their_answers(body):
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 20]>
        graph (float[1,2,2,2] x) => (float[] y)
        <int64[2] channel_and_row = {{1, 2}}, int64[2] picture = {{2, 3}},
         float[1,1,2,1] by_row = {{2, 3}}, float[2,2,1,1] weights = {{1, 2, 3, 5}},
         float[4] twice = {{1, 1, 2, 2}}, float[1,2,3,3] wide = {{{str(list(range(18)))[1:-1]}}}>
        {{ {body} }}""")
    model = onnx.shape_inference.infer_shapes(model)
    feed = {"x": np.arange(1, 9, dtype=np.float32).reshape(1, 2, 2, 2)}
    before = open_session(model.SerializeToString()).run(None, feed)[0]
    after = open_session(streamline(model).SerializeToString()).run(None, feed)[0]
    np.testing.assert_allclose(after, before, rtol=1e-6, strict=True)
