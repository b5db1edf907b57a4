"""What training minimises. Each takes (pictures, pixels) logits, labels and pixel weights."""

from torch import Tensor
from torch.nn import functional

ANCHOR_WEIGHT = 20  # of keeping old answers, against learning new ones


def published_loss(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    return _dice_loss(logits, truth, weights, smoothing=1)


def mask_loss(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """Dice for each picture, as it is scored. The smoothing gives tool-free ones a gradient."""
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, truth, weights)
    return cross_entropy + _dice_loss(logits, truth, weights, smoothing=0.0015 * truth.shape[1])


def anchor_loss(logits: Tensor, old_logits: Tensor, weights: Tensor) -> Tensor:
    """Holds a network to its old answers (Li and Hoiem, ECCV 2016)."""
    drift = functional.binary_cross_entropy_with_logits(logits, old_logits.sigmoid(), weights)
    return ANCHOR_WEIGHT * drift


def _dice_loss(logits: Tensor, truth: Tensor, weights: Tensor, smoothing: float) -> Tensor:
    predicted = logits.sigmoid() * weights
    overlap, total = (predicted * truth).sum(1), (predicted + truth * weights).sum(1)
    return (1 - (2 * overlap + smoothing) / (total + smoothing)).mean()
