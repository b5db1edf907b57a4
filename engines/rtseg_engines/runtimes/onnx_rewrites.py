"""Rewrites that leave a graph's answers alone, and save ONNX Runtime arithmetic or copying.

On x86 it convolves channels in blocks of 8 or 16, and copies a tensor out of that layout and back
around each operator that it cannot run there.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, numpy_helper
from onnx.helper import get_attribute_value, make_node
from onnxscript.optimizer import remove_unused_nodes

from rtseg_engines.measures import Array

NEAREST: dict[str, Any] = {
    "mode": b"nearest",
    "nearest_mode": b"floor",
    "coordinate_transformation_mode": b"asymmetric",
}
SAME_SIZE = {"pads": [1, 1, 1, 1], "strides": [1, 1], "dilations": [1, 1]}


class Graph:
    """Look-ups by tensor name."""

    def __init__(self, proto: GraphProto) -> None:
        self._proto = proto
        self.makers = {name: node for node in proto.node for name in node.output}
        self.constants = {entry.name: numpy_helper.to_array(entry) for entry in proto.initializer}
        self.shapes = {
            value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim]
            for value in [*proto.input, *proto.value_info]
        }

    def constant(self, values: Array) -> str:
        name = f"rewritten_{len(self._proto.initializer)}"
        self._proto.initializer.append(numpy_helper.from_array(values, name))
        return name

    def feeding_convolution(self, node: NodeProto, op_type: str) -> NodeProto | None:
        """The `op_type` node before `node`, if that is an ungrouped convolution."""
        if node.op_type != "Conv" or _attribute(node, "group", 1) != 1:
            return None
        maker = self.makers.get(node.input[0])
        fits = maker is not None and maker.op_type == op_type and node.input[1] in self.constants
        return maker if fits else None


def streamline(model: ModelProto) -> ModelProto:
    """Rewrite in place."""
    rule: Callable[[NodeProto, Graph], list[NodeProto] | None]
    for rule in (_pool, _stretch_gate, _fold_division, _split_concatenation, _skip_doubling):
        graph = Graph(model.graph)
        nodes = [new for node in model.graph.node for new in rule(node, graph) or [node]]
        model.graph.ClearField("node")
        model.graph.node.extend(nodes)
    remove_unused_nodes(model)  # ONNX Runtime would run them, though nothing reads their answers
    return model


def _pool(node: NodeProto, graph: Graph) -> list[NodeProto] | None:
    """A mean over the picture is a pooling, which has a blocked kernel."""
    if node.op_type != "ReduceMean" or not _attribute(node, "keepdims", 1):
        return None
    axes = graph.constants.get(node.input[-1], np.array([]))
    if len(graph.shapes.get(node.input[0], [])) != 4 or sorted(axes % 4) != [2, 3]:
        return None
    return [make_node("GlobalAveragePool", node.input[:1], node.output)]


def _stretch_gate(node: NodeProto, graph: Graph) -> list[NodeProto] | None:
    """A squeeze-and-excite product stays blocked only if both its sides have one shape."""
    if node.op_type != "Mul" or node.input[1] not in graph.makers:
        return None
    features, gate = (graph.shapes.get(name, []) for name in node.input)
    if len(features) != 4 or gate != [*features[:2], 1, 1]:
        return None
    stretched = f"{node.output[0]}_gate"
    scales = graph.constant(np.array([1, 1, *features[2:]], np.float32))
    resize = make_node("Resize", [node.input[1], "", scales], [stretched], **NEAREST)
    return [resize, make_node("Mul", [node.input[0], stretched], node.output)]


def _fold_division(node: NodeProto, graph: Graph) -> list[NodeProto] | None:
    """Dividing each channel before a convolution is dividing its weights."""
    division = graph.feeding_convolution(node, "Div")
    if division is None or (divisor := graph.constants.get(division.input[1])) is None:
        return None
    dividend = division.input[0]
    if divisor.shape != (1, *graph.shapes.get(dividend, [])[1:2], 1, 1):
        return None
    weights = graph.constant(graph.constants[node.input[1]] / divisor)
    return [_convolution_like(node, [dividend, weights, *node.input[2:]], node.output[0])]


def _split_concatenation(node: NodeProto, graph: Graph) -> list[NodeProto] | None:
    """Convolving two joined tensors is convolving each and adding, and the addition is fused."""
    joint = graph.feeding_convolution(node, "Concat")
    if joint is None or len(joint.input) != 2 or _attribute(joint, "axis", 0) != 1:
        return None
    first, second = joint.input
    if first not in graph.shapes:
        return None
    halves = np.split(graph.constants[node.input[1]], [graph.shapes[first][1]], axis=1)
    sums = [f"{node.output[0]}_first", f"{node.output[0]}_second"]
    return [
        _convolution_like(node, [first, graph.constant(halves[0]), *node.input[2:]], sums[0]),
        _convolution_like(node, [second, graph.constant(halves[1])], sums[1]),
        make_node("Add", sums, node.output),
    ]


def _skip_doubling(node: NodeProto, graph: Graph) -> list[NodeProto] | None:
    """A 3x3 kernel over doubled pixels meets only 2x2 distinct ones: 4 products in place of 9."""
    resize = graph.feeding_convolution(node, "Resize")
    if resize is None or not (_has(resize, NEAREST) and _has(node, SAME_SIZE)):
        return None
    small, large = (graph.shapes.get(name, []) for name in (resize.input[0], resize.output[0]))
    weights = graph.constants[node.input[1]]
    if (
        weights.shape[2:] != (3, 3)
        or not small
        or large != [*small[:2], *np.multiply(small[2:], 2)]
    ):
        return None
    taps = np.array([[0, 0, 1], [0, 1, 1], [1, 1, 0], [1, 0, 0]], np.float32)
    spread = graph.constant(np.einsum("oikl,ak,bl->ioab", weights, taps, taps))
    inputs = [resize.input[0], spread, *node.input[2:]]
    return [make_node("ConvTranspose", inputs, node.output, strides=[2, 2], pads=[1] * 4)]


def _convolution_like(original: NodeProto, inputs: Sequence[str], output: str) -> NodeProto:
    node = make_node("Conv", inputs, [output])
    node.attribute.extend(original.attribute)
    return node


def _has(node: NodeProto, attributes: dict[str, Any]) -> bool:
    return all(_attribute(node, name, None) == value for name, value in attributes.items())


def _attribute(node: NodeProto, name: str, default: Any) -> Any:
    return next((get_attribute_value(a) for a in node.attribute if a.name == name), default)
