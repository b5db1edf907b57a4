"""Both views of a frame through the network on a GPU: one upload, one download, one wait."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rtseg.arrays import Floats
from rtseg.segmentation.gpu_scaling import scaled_on_gpu
from rtseg.segmentation.model import Model
from rtseg.segmentation.prediction import Prediction
from rtseg.video.frame import Frame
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
            view = scaled_on_gpu(engine, frame, field.box, size)
            batch = torch.stack([view, _sample(view, grids.to_polar)]).div_(255)
            rect, unrolled = engine.forward(batch)
            polar = _sample(unrolled.take(grids.wrapped), grids.to_rect)
            masks = torch.cat([rect * grids.visible, unrolled, polar * grids.visible])
            picture = view.permute(1, 2, 0).to(torch.uint8)
            packed = engine.download(torch.cat([masks.view(torch.uint8).ravel(), picture.ravel()]))
        rect_view = packed[masks.nbytes :].reshape(size, size, 3)
        answers = packed[: masks.nbytes].view(np.float32).reshape(3, size, size)
        share = self._model.card.rect_share
        return Prediction(warps, rect_view, answers[0], answers[1], answers[2], share)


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
