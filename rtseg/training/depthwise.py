"""Faster gradients for depthwise convolutions on a CPU, where they take most of a step."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def speed_up_depthwise(network: nn.Module) -> list[Tensor]:
    """oneDNN has no fast kernel for two gradients: that of a strided convolution's input, which is
    computed another way, and that of a 5×5 filter. Returns those filters, to be trained seldom."""
    layers = [m for m in network.modules() if isinstance(m, nn.Conv2d) and m.groups > 1]
    for layer in layers:
        if layer.stride == (2, 2):
            layer.forward = partial(_halving, layer)  # type: ignore[method-assign]
    return [layer.weight for layer in layers if layer.kernel_size != (3, 3)]


def _halving(layer: nn.Conv2d, features: Tensor) -> Tensor:
    halved: Tensor = _Halving.apply(features, layer.weight.to(features.dtype))
    return halved


class _Halving(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, kernel: Tensor) -> Tensor:
        context.save_for_backward(features, kernel)
        return functional.conv2d(features, kernel, None, 2, kernel.shape[-1] // 2, 1, len(kernel))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None]:
        features, kernel = context.saved_tensors
        padding, channels = kernel.shape[-1] // 2, len(kernel)
        # Spread out with zeros, the gradient needs only a plain forward convolution.
        spread = torch.zeros_like(features)
        spread[:, :, ::2, ::2] = gradient
        to_features = functional.conv2d(spread, kernel.flip(2, 3), None, 1, padding, 1, channels)
        if not context.needs_input_grad[1]:
            return to_features, None
        _, to_kernel, _ = torch.ops.aten.convolution_backward(
            *(gradient, features, kernel, None, [2, 2], [padding, padding], [1, 1]),
            *(False, [0, 0], channels, [False, True, False]),
        )
        return to_features, to_kernel
