"""Both views of a frame through the network on a GPU: one upload, one download, one wait."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rtseg.arrays import Floats, Picture
from rtseg.segmentation.model import Model
from rtseg.segmentation.prediction import Prediction
from rtseg.video.frame import Frame
from rtseg.video.planes import Planes
from rtseg.views.field import Field
from rtseg.views.warps import Warps, warps_for
from rtseg_engines import Engine
from rtseg_engines.runtimes.gpu import GpuEngine


class GpuPathways:
    """Answers as `CpuPathways` does. Thread-safe."""

    def __init__(self, model: Model, engine: Engine) -> None:
        assert isinstance(engine, GpuEngine)
        self._model, self._engine = model, engine

    def __call__(self, frame: Frame, field: Field) -> Prediction:
        size, engine = self._model.size, self._engine
        warps = warps_for(field, size, self._model.layout)
        with engine.turn():
            grids = _grids(warps, engine.device)
            view = self._rect_view(frame, field)
            batch = torch.stack([view, _sample(view, grids.to_polar)]).div_(255)
            rect, unrolled = engine.forward(batch)
            polar = _sample(unrolled.take(grids.wrapped), grids.to_rect)
            masks = torch.cat([rect * grids.visible, unrolled, polar * grids.visible])
            picture = view.permute(1, 2, 0).to(torch.uint8)
            packed = engine.download(torch.cat([masks.view(torch.uint8).ravel(), picture.ravel()]))
        probabilities = packed[: masks.nbytes].view(np.float32).reshape(3, size, size)
        return Prediction(warps, packed[masks.nbytes :].reshape(size, size, 3), *probabilities)

    def _rect_view(self, frame: Frame, field: Field) -> Tensor:
        """(3, size, size) RGB, whole numbers in 0..255. Only the field's box is uploaded."""
        size, device, picture = self._model.size, self._engine.device, frame.picture
        planes = picture.channels if isinstance(picture, Planes) else (picture,)
        crops = [_Crop.of(plane, frame, field) for plane in planes]
        uploaded = self._engine.upload([np.atleast_3d(crop.pixels) for crop in crops])
        view = torch.cat(
            [
                _area_weights(*crop.rows, size, device)
                @ pixels.permute(2, 0, 1).to(torch.float32, memory_format=torch.contiguous_format)
                @ _area_weights(*crop.columns, size, device).T
                for crop, pixels in zip(crops, uploaded, strict=True)
            ]
        )
        if isinstance(picture, Planes):
            to_rgb = _matrix(tuple(map(tuple, picture.to_rgb.tolist())), device)
            view = torch.addmm(to_rgb[:, 3:], to_rgb[:, :3], view.flatten(1)).view_as(view)
        return view.round_().clamp_(0, 255)


class _Crop(NamedTuple):
    """The pixels of one plane that the field's box touches, and the box's edges in that plane."""

    pixels: Picture
    rows: tuple[float, float]
    columns: tuple[float, float]

    @classmethod
    def of(cls, plane: Picture, frame: Frame, field: Field) -> "_Crop":
        top, bottom = (y * plane.shape[0] / frame.height for y in field.box[1::2])
        left, right = (x * plane.shape[1] / frame.width for x in field.box[::2])
        pixels = plane[int(top) : math.ceil(bottom), int(left) : math.ceil(right)]
        return cls(pixels, (top, bottom), (left, right))


@lru_cache(maxsize=16)
def _area_weights(start: float, stop: float, size: int, device: torch.device) -> Tensor:
    """The (size, pixels) matrix that resizes one axis: by area if shrinking, else linearly."""
    step = (stop - start) / size
    centres = start + step * (torch.arange(size, device=device)[:, None] + 0.5)
    edges = torch.arange(int(start), math.ceil(stop) + 1, device=device)
    reach = max(step, 1) / 2
    overlaps = (edges - centres).clamp(-reach, reach).diff()
    return overlaps / overlaps.sum(1, keepdim=True)


@lru_cache(maxsize=8)
def _matrix(rows: Sequence[Sequence[float]], device: torch.device) -> Tensor:
    return torch.tensor(rows, device=device)


class _Grids(NamedTuple):
    """`Warps` on the GPU."""

    visible: Tensor
    to_polar: Tensor
    to_rect: Tensor
    wrapped: Tensor  # for each pixel of the wrapped polar view, its index in the polar view


@lru_cache(maxsize=16)
def _grids(warps: Warps, device: torch.device) -> _Grids:
    size = len(warps.visible)
    wrapped = warps.wrapped(np.arange(size * size).reshape(size, size))
    to_polar = _normalised(warps.to_polar, warps.visible.shape)
    to_rect = _normalised(warps.to_rect, wrapped.shape)
    arrays = (warps.visible, to_polar, to_rect, wrapped)
    return _Grids(*(torch.tensor(array[None], device=device) for array in arrays))


def _normalised(positions: Floats, shape: tuple[int, ...]) -> Floats:
    """Pixel (x, y) as `grid_sample` wants them: -1 to 1 between the picture's outer edges."""
    return np.asarray((2 * positions + 1) / shape[::-1] - 1, np.float32)


def _sample(channels: Tensor, grid: Tensor) -> Tensor:
    """In float32, and outside the compiled network, where TensorRT has got it wrong."""
    return functional.grid_sample(channels[None], grid, "bilinear", "border", False)[0]
