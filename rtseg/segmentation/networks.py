"""The segmentation networks. Importing this module imports torch."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

MOBILENET = "mobilenetv3_large_100.ra_in1k"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


def _conv_block(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="nearest")


class MobileUNet(nn.Module):
    """A MobileNetV3 encoder with a thin decoder that does no work at full resolution."""

    mean: Tensor
    std: Tensor

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        encoder = timm.create_model(MOBILENET, pretrained=pretrained)
        stages = list(encoder.get_submodule("blocks").children())
        stem = [encoder.get_submodule("conv_stem"), encoder.get_submodule("bn1")]
        self.encoder = nn.ModuleList(
            [
                nn.Sequential(*stem, *stages[:2]),  # stride 4, 24 channels
                stages[2],  # stride 8, 40 channels
                nn.Sequential(*stages[3:5]),  # stride 16, 112 channels
                stages[5],  # stride 32, 160 channels
            ]
        )
        self.bottom = _conv_block(160, 96, 1)
        self.decoder = nn.ModuleList(
            [_conv_block(96 + 112, 64, 3), _conv_block(64 + 40, 32, 3), _conv_block(32 + 24, 16, 3)]
        )
        self.head = nn.Sequential(nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2))
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(1, 3, 1, 1), persistent=False)

    def forward(self, pictures: Tensor) -> Tensor:
        """(batch, 3, size, size) in 0..1 to logits, (batch, 1, size, size)."""
        features = (pictures - self.mean) / self.std
        skips = []
        for stage in self.encoder:
            features = stage(features)
            skips.append(features)
        features = self.bottom(skips.pop())
        for block in self.decoder:
            features = block(torch.cat([_doubled(features), skips.pop()], dim=1))
        return functional.interpolate(self.head(features), scale_factor=2.0, mode="bilinear")
