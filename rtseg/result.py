"""What the product says about one frame. Every consumer takes this object."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask, Picture
from rtseg.errors import InputError
from rtseg.segmentation.prediction import Pathway, Prediction
from rtseg.tools.tool import Point, Tool
from rtseg.video.frame import Frame
from rtseg.views.field import Field, visible_in_frame
from rtseg.views.warps import warps_for

State = Literal["ok", "no_tool", "no_signal"]


@dataclass
class Result:
    source: Frame
    field: Field
    prediction: Prediction | None = None  # both views and their masks; None with no signal
    pathway: Pathway | None = None
    margin: float = 0.0  # the Dice that the selector expects rect to gain over polar
    tools: tuple[Tool, ...] = ()
    latency_ms: float = 0.0  # from the frame's arrival to this result

    @property
    def frame(self) -> int:
        return self.source.index

    @property
    def time_s(self) -> float:
        return self.source.time_s

    @property
    def captured_unix_ns(self) -> int | None:
        return self.source.captured_unix_ns

    @property
    def file(self) -> str | None:
        return self.source.name

    @property
    def state(self) -> State:
        if self.prediction is None:
            return "no_signal"
        return "ok" if self.tools else "no_tool"

    @property
    def probability(self) -> Floats | None:
        """The picked pathway's tool probability over `field.box`, at the network's size."""
        if self.prediction is None or self.pathway is None:
            return None
        return self.prediction.probability(self.pathway)

    @cached_property
    def mask(self) -> Mask:
        """Tool pixels: bool, (height, width). Made on first use."""
        return full_mask(self.probability, self.field, self.source.width, self.source.height)

    def polar_about(self, point: Point | None) -> tuple[Picture, Floats]:
        """The picture and its tool probability, with angle about `point` down the rows.

        About its vanishing point, a tool's shaft is a level bar.
        """
        if self.prediction is None or self.probability is None:
            raise InputError("This frame has no signal, and so no polar view: check its state.")
        if point is None:
            raise InputError("There is no point to unroll about: check for None first.")
        warps = warps_for(self.field, len(self.probability), "radii", (point[0], point[1]))
        return warps.unroll(self.prediction.rect_view), warps.unroll(self.probability)


def full_mask(probability: Floats | None, field: Field, width: int, height: int) -> Mask:
    """Enlarge, then threshold, so that edges are smooth."""
    mask = np.zeros((height, width), bool)
    if probability is not None:
        left, top, right, bottom = field.box
        enlarged = cv2.resize(
            cv2.convertScaleAbs(probability, alpha=255), (right - left, bottom - top)
        )
        np.greater(enlarged, 127, out=mask[top:bottom, left:right])
        if field.circle is not None:
            mask &= visible_in_frame(field, width, height)
    return mask
