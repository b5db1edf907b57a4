"""Slim a trained network, by dropping the hidden channels that the others can stand in for."""

import torch
from torch import Tensor, nn

from rtseg.segmentation.networks import SLIM_WIDTHS, MobileUNet
from rtseg.training.batches import Batches, as_input

BATCHES = 40
PIXELS_PER_BATCH = 2048
RIDGE = 1e-4


class _Inputs:
    """Watches the channels that enter a layer, for their mean and covariance."""

    def __init__(self, layer: nn.Module) -> None:
        self._count, self._sum, self._products = 0, torch.tensor(0.0), torch.tensor(0.0)
        self._hook = layer.register_forward_pre_hook(self._see)

    def _see(self, _: nn.Module, inputs: tuple[Tensor]) -> None:
        pixels = inputs[0].permute(0, 2, 3, 1).flatten(0, 2)
        pixels = pixels[torch.randperm(len(pixels))[:PIXELS_PER_BATCH]].double()
        self._count += len(pixels)
        self._sum, self._products = self._sum + pixels.sum(0), self._products + pixels.T @ pixels

    def finish(self) -> tuple[Tensor, Tensor]:
        self._hook.remove()
        mean = self._sum / self._count
        covariance = self._products / self._count - mean.outer(mean)
        covariance.diagonal().add_(RIDGE * covariance.diagonal().mean() + 1e-12)
        return mean, covariance


@torch.no_grad()
def pruned(network: MobileUNet, batches: Batches) -> MobileUNet:
    """Changes `network`, to SLIM_WIDTHS. Its answers stay close with no more training."""
    blocks = network.eval().blocks()
    watched = [[_Inputs(block.get_submodule(n)) for n in ("se", "conv_pwl")] for block in blocks]
    for step in range(BATCHES):
        network(as_input(batches[step][0]))
    return network.keep_channels(list(map(_refit, blocks, SLIM_WIDTHS, watched, strict=True)))


def _refit(block: nn.Module, width: int, watched: list[_Inputs]) -> Tensor:
    """Chooses the channels to keep, and refits the two layers that mix them."""
    state = block.state_dict()
    ungated, (mean, covariance) = (inputs.finish() for inputs in watched)
    gain = state["bn3.weight"] / state["bn3.running_var"].sqrt()
    projection = state["conv_pwl.weight"]
    kept = _hardest_to_replace(gain[:, None] * projection.flatten(1), covariance, width)
    state["bn3.running_mean"] -= _fold(projection, mean, covariance, kept)
    if "se.conv_reduce.weight" in state:
        state["se.conv_reduce.bias"] += _fold(state["se.conv_reduce.weight"], *ungated, kept)
    return kept


def _hardest_to_replace(weight: Tensor, covariance: Tensor, count: int) -> Tensor:
    """Drops one input at a time: that whose loss a refit of `weight` makes up for best."""
    weight, precision = weight.double(), covariance.inverse().contiguous()
    is_kept = torch.ones(len(covariance), dtype=torch.bool)
    for _ in range(len(covariance) - count):
        cost = (weight.square().sum(0) / precision.diagonal()).where(is_kept, torch.inf)
        dropped = int(cost.argmin())
        stand_in = precision[dropped] / precision[dropped, dropped]
        for matrix in (weight, precision):
            matrix.addr_(matrix[:, dropped].clone(), stand_in, alpha=-1)
        is_kept[dropped] = False
    return is_kept.nonzero()[:, 0]


def _fold(kernel: Tensor, mean: Tensor, covariance: Tensor, kept: Tensor) -> Tensor:
    """Refit a 1×1 kernel to its kept inputs, by least squares. Returns the bias that it needs."""
    weight = kernel.flatten(1).double()
    refitted: Tensor = torch.linalg.solve(covariance[kept][:, kept], covariance[kept] @ weight.T).T
    kernel[:, kept, 0, 0] = refitted.float()
    return (weight @ mean - refitted @ mean[kept]).float()
