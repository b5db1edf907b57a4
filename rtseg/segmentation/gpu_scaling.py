"""`Frame.scaled` on a GPU, as two matrix products for each plane."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rtseg.arrays import Picture
from rtseg.video.frame import Frame
from rtseg.video.planes import Planes
from rtseg.views.field import Box
from rtseg_engines.runtimes.gpu import GpuEngine


class _Crop(NamedTuple):
    """The pixels of one plane that a box touches, and the matrices that resize them."""

    pixels: Picture  # (height, width, channels)
    down: Tensor  # (size, height)
    across: Tensor  # (size, width)


def scaled_on_gpu(engine: GpuEngine, frame: Frame, box: Box, size: int) -> Tensor:
    """`box` as (3, size, size) RGB, whole numbers in 0..255. Call it in `engine.turn()`."""
    picture = frame.picture
    planes = picture.channels if isinstance(picture, Planes) else (picture,)
    crops = [_crop(plane, frame, box, size, engine.device) for plane in planes]
    resized = []
    for crop, pixels in zip(crops, engine.upload([crop.pixels for crop in crops]), strict=True):
        channels = pixels.permute(2, 0, 1).to(torch.float32, memory_format=torch.contiguous_format)
        resized.append(crop.down @ (channels @ crop.across.T))
    view = torch.cat(resized)
    if isinstance(picture, Planes):
        to_rgb = _matrix(tuple(map(tuple, picture.to_rgb.tolist())), engine.device)
        view = torch.addmm(to_rgb[:, 3:], to_rgb[:, :3], view.flatten(1)).view_as(view)
    return view.round_().clamp_(0, 255)


def _crop(plane: Picture, frame: Frame, box: Box, size: int, device: torch.device) -> _Crop:
    top, bottom = (y * plane.shape[0] / frame.height for y in (box.top, box.bottom))
    left, right = (x * plane.shape[1] / frame.width for x in (box.left, box.right))
    return _Crop(
        np.atleast_3d(plane[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]),
        _weights(top, bottom, size, device),
        _weights(left, right, size, device),
    )


@lru_cache(maxsize=16)
def _weights(start: float, stop: float, size: int, device: torch.device) -> Tensor:
    """The matrix that resizes one axis: by area if it shrinks, and otherwise linearly."""
    step = (stop - start) / size
    centres = start + step * (torch.arange(size, dtype=torch.float32, device=device)[:, None] + 0.5)
    edges = torch.arange(int(start), math.ceil(stop) + 1, device=device)
    reach = max(step, 1) / 2
    overlaps = (edges - centres).clamp(-reach, reach).diff()
    return overlaps / overlaps.sum(1, keepdim=True)


@lru_cache(maxsize=8)
def _matrix(rows: tuple[tuple[float, ...], ...], device: torch.device) -> Tensor:
    return torch.tensor(rows, dtype=torch.float32, device=device)
