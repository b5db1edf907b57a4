"""Average a fine-tuned network with its start (Wortsman et al., CVPR 2022).

Fine-tuning on one scene forgets the others. The mean of the two keeps most of both skills.
"""

import torch
from torch import nn


@torch.no_grad()
def merge(network: nn.Module, start: nn.Module, share: float) -> None:
    """Moves `network` that `share` of the way back to `start`. The batch norms' statistics move
    too: fitted again, they would describe the few new scenes alone."""
    first = start.state_dict()
    for name, tuned in network.state_dict().items():
        if tuned.is_floating_point():
            tuned.lerp_(first[name].to(tuned.device), share)
