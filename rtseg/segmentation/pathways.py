"""Both views of a frame through the network in one batch, on the CPU."""

from collections.abc import Callable

import cv2
import numpy as np

from rtseg.arrays import Floats, Picture
from rtseg.segmentation.model import Model
from rtseg.segmentation.prediction import Prediction
from rtseg.video.frame import Frame
from rtseg.views.field import Field
from rtseg.views.warps import Warps, warps_for


class CpuPathways:
    def __init__(self, model: Model, engine: Callable[[Floats], Floats]) -> None:
        self._model, self._engine = model, engine

    def __call__(self, frame: Frame, field: Field) -> Prediction:
        size = self._model.size
        warps = warps_for(field, size, self._model.layout)
        return predict(self._engine, frame.scaled(field.box, size, size), warps)


def predict(engine: Callable[[Floats], Floats], rect_view: Picture, warps: Warps) -> Prediction:
    planes = np.stack([*cv2.split(rect_view), *cv2.split(warps.unroll(rect_view))])
    batch = np.multiply(planes, 1 / 255, dtype=np.float32).reshape(2, 3, *planes.shape[1:])
    rect, unrolled = engine(batch)[:, 0]
    return Prediction(warps, rect_view, rect * warps.visible, unrolled, warps.roll(unrolled))
