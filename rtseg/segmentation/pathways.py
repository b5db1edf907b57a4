"""Both views of a frame through the network in one batch."""

from collections.abc import Callable

import cv2
import numpy as np

from rtseg.arrays import Floats, Picture
from rtseg.segmentation.model import Model
from rtseg.segmentation.prediction import Prediction
from rtseg.video.frame import Frame
from rtseg.views.field import Field
from rtseg.views.warps import Warps, warps_for
from rtseg_engines import Engine

GPU_ENGINES = ("cuda", "tensorrt")


class CpuPathways:
    def __init__(self, model: Model, engine: Callable[[Floats], Floats]) -> None:
        self._model, self._engine = model, engine

    def __call__(self, frame: Frame, field: Field) -> Prediction:
        size = self._model.size
        warps = warps_for(field, size, self._model.layout)
        view = frame.scaled(field.box, size, size)
        return predict(self._engine, view, warps, self._model.card.rect_share)


def pathways_for(model: Model, engine: Engine) -> Callable[[Frame, Field], Prediction]:
    if engine.name not in GPU_ENGINES:
        return CpuPathways(model, engine)
    from rtseg.segmentation.gpu_pathways import GpuPathways  # imports torch

    return GpuPathways(model, engine)


def batch_of(rect_view: Picture, warps: Warps) -> Floats:
    """The network's input: both views, (2, 3, size, size) in 0..1."""
    planes = np.stack([*cv2.split(rect_view), *cv2.split(warps.unroll(rect_view))])
    scaled: Floats = np.multiply(planes, 1 / 255, dtype=np.float32)
    return scaled.reshape(2, 3, *planes.shape[1:])


def predict(
    engine: Callable[[Floats], Floats], rect_view: Picture, warps: Warps, rect_share: float
) -> Prediction:
    rect, unrolled = engine(batch_of(rect_view, warps))[:, 0]
    polar = warps.roll(unrolled)
    return Prediction(warps, rect_view, rect * warps.visible, unrolled, polar, rect_share)
