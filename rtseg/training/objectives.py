"""What training minimises."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Objective(nn.Module):
    """Called with the tensors of one batch, gives the loss of `network` on it."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def pace(self, parameter_name: str) -> float:
        """The share of the learning rate at which a parameter learns."""
        return 1.0

    def forward(self, pictures: Tensor, masks: Tensor, weights: Tensor) -> Tensor:
        return mask_loss(self._logits(pictures), masks / 255, weights)

    def _logits(self, pictures: Tensor) -> Tensor:
        logits: Tensor = self.network(pictures.contiguous(memory_format=torch.channels_last) / 255)
        return logits


class PublishedObjective(Objective):
    def forward(self, pictures: Tensor, masks: Tensor, weights: Tensor) -> Tensor:
        return _dice_loss(self._logits(pictures), masks / 255, weights, smoothing=1)


def mask_loss(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Dice for each picture, as it is scored. The smoothing gives tool-free ones a gradient."""
    cross_entropy = functional.binary_cross_entropy_with_logits(logits.float(), truth, weights)
    return cross_entropy + _dice_loss(logits, truth, weights, smoothing=0.0015 * truth[0].numel())


def _dice_loss(logits: Tensor, truth: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    predicted, pixels = logits.float().sigmoid() * weights, (1, 2, 3)
    overlap, total = (predicted * truth).sum(pixels), (predicted + truth * weights).sum(pixels)
    return (1 - (2 * overlap + smoothing) / (total + smoothing)).mean()
