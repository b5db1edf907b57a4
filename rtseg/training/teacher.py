"""A network too slow to ship, whose pretraining carries over better to video unlike its own."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from rtseg.segmentation.networks import Normalise, conv_block
from rtseg.training.objectives import Objective

DINO = "vit_small_patch14_dinov2.lvd142m"
WIDTH, DEPTH, PATCH = 384, 12, 14
FROZEN_BLOCKS = 4
READ_BLOCKS = [3, 7, 11]
FEATURES = 2 * WIDTH  # of the last two that are read
TOP_PACE, PACE_DECAY = 0.08, 0.85  # the last block's share of the learning rate, and each before


class Teacher(nn.Module):
    """DINOv2-small with a thin head, for rectangular views."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.vit = timm.create_model(DINO, pretrained, img_size=224, dynamic_img_size=True)
        self.vit.requires_grad_(False)
        for index in range(FROZEN_BLOCKS, DEPTH):
            self.vit.get_submodule(f"blocks.{index}").requires_grad_(True)
        self.up = nn.Sequential(nn.Conv2d(len(READ_BLOCKS) * WIDTH, 32 * 16, 1), nn.PixelShuffle(4))
        self.detail = nn.Sequential(nn.Conv2d(3, 16, 4, 4), nn.BatchNorm2d(16), nn.ReLU())
        self.head = nn.Sequential(
            conv_block(48, 32, 3), nn.Conv2d(32, 4, 3, padding=1), nn.PixelShuffle(2)
        )

    def forward(self, pictures: Tensor) -> Tensor:
        return self.with_features(pictures)[0]

    def with_features(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, and FEATURES channels at stride 16."""
        pictures = self.normalise(pictures)
        shrunk = functional.interpolate(pictures, pictures.shape[-1] // 16 * PATCH, mode="bilinear")
        read = self.vit.forward_intermediates(  # type: ignore[operator]
            shrunk, READ_BLOCKS, norm=True, intermediates_only=True
        )
        tokens = torch.cat(read, 1).contiguous(memory_format=torch.channels_last)
        logits = self.head(torch.cat([self.up(tokens), self.detail(pictures)], 1))
        return functional.interpolate(logits, None, 2.0, "bilinear"), tokens[:, -FEATURES:]


class TeacherObjective(Objective):
    def pace(self, parameter_name: str) -> float:
        """At the full rate, the pretraining would be lost."""
        match parameter_name.split("."):
            case "network", "vit", "blocks", index, *_:
                return TOP_PACE * PACE_DECAY ** (DEPTH - 1 - int(index))
        return 1.0
