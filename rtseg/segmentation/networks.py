"""The torch modules of a model.

A segmentation network maps (2n, 3, size, size) pictures in 0..1, n rectangular views and then
n polar views, to logits, (2n, 1, size, size).
"""

from collections.abc import Sequence

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

MOBILENET = "mobilenetv3_large_100.ra_in1k"
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
SKIPPED_BLOCKS = 0.15  # in training, the chance that the deepest block is left out for a picture
# The hidden channels that the slim network keeps in each of the encoder's blocks, of 64 to 960.
# ONNX Runtime works in sixteens, and pads any other number.
SLIM_WIDTHS = (64, 64, 64, 112, 112, 192, 160, 160, 160, 320, 384, 384, 480, 480)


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
        encoder = timm.create_model(MOBILENET, pretrained=pretrained, drop_path_rate=SKIPPED_BLOCKS)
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
        features = (pictures - self.mean) / self.std
        skips = []
        for stage in self.encoder:
            features = stage(features)
            skips.append(features)
        features = self.bottom(skips.pop())
        for block in self.decoder:
            features = block(torch.cat([_doubled(features), skips.pop()], dim=1))
        return functional.interpolate(self.head(features), scale_factor=2.0, mode="bilinear")

    def blocks(self) -> list[nn.Module]:
        """The encoder's inverted residuals, which expand to hidden channels and project back."""
        return [module for module in self.encoder.modules() if hasattr(module, "conv_pwl")]

    def keep_channels(self, kept: Sequence[Tensor]) -> MobileUNet:
        """Drop all but these hidden channels of each block."""
        for block, channels in zip(self.blocks(), kept, strict=True):
            width = len(block.get_parameter("conv_dw.weight"))
            for name, layer in block.named_modules():
                if name in ("conv_pw", "bn1", "conv_dw", "bn2", "se.conv_expand"):
                    _keep(layer, channels, width, axis=0)
                elif name in ("se.conv_reduce", "conv_pwl"):
                    _keep(layer, channels, width, axis=1)
        return self


def _keep(layer: nn.Module, channels: Tensor, width: int, axis: int) -> None:
    """Cut a layer's outputs (axis 0) or inputs (axis 1) from `width` channels to `channels`."""
    for name, value in layer.state_dict(keep_vars=True).items():
        if value.ndim > axis:
            cut = value.detach().index_select(axis, channels)
            setattr(layer, name, nn.Parameter(cut) if isinstance(value, nn.Parameter) else cut)
    for size in ("in_channels", "out_channels", "groups", "num_features"):
        if getattr(layer, size, None) == width:
            setattr(layer, size, len(channels))


def _double_conv(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1),
        nn.ReLU(inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1),
        nn.ReLU(inplace=True),
    )


class PaperUNet(nn.Module):
    """The classic U-Net, as published: 64 to 1024 channels and no batch norm."""

    def __init__(self) -> None:
        super().__init__()
        widths = [64, 128, 256, 512]
        self.down = nn.ModuleList(map(_double_conv, [3, *widths[:-1]], widths, strict=True))
        self.bottom = nn.Sequential(_double_conv(512, 1024), nn.Dropout(0.5))
        self.dropout = nn.Dropout(0.5)
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * w, w, 2, stride=2) for w in widths[::-1])
        self.merge = nn.ModuleList(_double_conv(2 * w, w) for w in widths[::-1])
        self.head = nn.Conv2d(64, 1, 1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, pictures: Tensor) -> Tensor:
        features, skips = pictures, []
        for block in self.down:
            features = block(features)
            skips.append(self.dropout(features) if block is self.down[-1] else features)
            features = functional.max_pool2d(skips[-1], 2)
        features = self.bottom(features)
        for up, merge in zip(self.up, self.merge, strict=True):
            features = merge(torch.cat([up(features), skips.pop()], dim=1))
        logits: Tensor = self.head(features)
        return logits


class PaperPair(nn.Module):
    """A U-Net for each view."""

    def __init__(self) -> None:
        super().__init__()
        self.rect, self.polar = PaperUNet(), PaperUNet()

    def forward(self, pictures: Tensor) -> Tensor:
        half = pictures.shape[0] // 2
        return torch.cat([self.rect(pictures[:half]), self.polar(pictures[half:])])


def segmentation_network(architecture: str, pretrained: bool = False) -> nn.Module:
    """Only `pretrained` downloads anything: the encoder's ImageNet weights."""
    if architecture == "paper_pair":
        return PaperPair()
    if architecture == "slim_unet":
        return MobileUNet().keep_channels([torch.arange(width) for width in SLIM_WIDTHS])
    return MobileUNet(pretrained)


def selector_cnn(size: int) -> nn.Sequential:
    """The published CNN selector: (n, 3, size, size) masks to the logit that rect is better."""
    layers: list[nn.Module] = []
    for inputs, outputs in [(3, 32), (32, 32), (32, 64)]:
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
    dense = [nn.Linear(64 * (size // 8) ** 2, 64), nn.ReLU(), nn.Linear(64, 1)]
    return nn.Sequential(*layers, nn.Flatten(), *dense)
