"""Conic convolution (Zhou et al., NeurVPS, 2019), in plain torch."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def towards(vanishing: Tensor, places: Tensor) -> Tensor:
    """Unit vectors (B, V, P, 2) to homogeneous points (B, V, 3) from places (B, P, 2)."""
    vectors = vanishing[:, :, None, :2] - places[:, None] * vanishing[:, :, None, 2:]
    # A clamp, because the ONNX exporter drops the addition of so small a number.
    return vectors * (vectors * vectors).sum(-1, keepdim=True).clamp_min(1e-12).rsqrt()


class ConicConvolution(nn.Module):
    """A 3×3 convolution whose kernel turns, at each place, to face a candidate vanishing point.

    With d the unit vector to the point and n = (-d.y, d.x), tap (i, j) reads the input at
    place + dilation·(i·d + j·n), bilinearly, with zeros outside. An edge that runs to the point
    then looks the same all along. There is one kernel for each dilation, and their answers add.
    """

    taps: Tensor

    def __init__(
        self, channels_in: int, channels_out: int, dilations: tuple[float, ...] = (1,)
    ) -> None:
        super().__init__()
        steps = [(size * i, size * j) for size in dilations for i in (-1, 0, 1) for j in (-1, 0, 1)]
        # Takes a row (d.x, d.y) to every tap's (x, y) offset.
        taps = torch.tensor([[[i, j], [-j, i]] for i, j in steps], dtype=torch.float32)
        self.register_buffer("taps", taps.transpose(0, 1).flatten(1), persistent=False)
        self.kernel = nn.Linear(channels_in * len(steps), channels_out)

    def forward(self, picture: Tensor, places: Tensor, directions: Tensor) -> Tensor:
        """(B, C, H, W), (B, P, 2) as (x, y), and (B, V, P, 2) from `towards` -> (B, V, P, C out).

        With every pixel as a place this is the dense layer. A tool needs only its outline.
        """
        batch, candidates, count, _ = directions.shape
        height, width = picture.shape[2:]
        taps = self.taps.shape[1] // 2
        scale = picture.new_tensor([2 / width, 2 / height])
        centres = ((places + 0.5) * scale - 1).repeat(1, 1, taps)
        grid = directions @ (self.taps * scale.repeat(taps)) + centres[:, None]
        samples = functional.grid_sample(
            picture, grid.view(batch, -1, taps, 2), align_corners=False
        )
        output: Tensor = self.kernel(samples.transpose(1, 2).reshape(batch, candidates, count, -1))
        return output
