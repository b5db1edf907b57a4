"""A loaded model, ready to segment frames."""

import copy
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import get_args

import numpy as np

from rtseg.arrays import Floats, Picture
from rtseg.engines import load_engine
from rtseg.errors import InputError
from rtseg.result import Result
from rtseg.segmentation.model import Model
from rtseg.segmentation.pathways import GPU_ENGINES, pathways_for
from rtseg.segmentation.prediction import PATHWAYS, Pathway, Prediction
from rtseg.segmentation.selectors import SelectorName, load_selector, margin
from rtseg.tools.finder import ToolFinder
from rtseg.video.frame import Frame
from rtseg.views.field import Field
from rtseg.views.field_finder import find_field


class Segmenter:
    """Segments single pictures, and serves the stages of a `Pipeline`.

    `selector` and `vp` may be changed while a pipeline runs.
    """

    def __init__(
        self,
        engine: str = "auto",
        selector: str = "auto",
        *,
        model: Path | str | None = None,
        vp: str = "conic",
        field: Field | str | None = None,
        calibration: Path | str | None = None,
        conic_model: Path | str | None = None,
    ) -> None:
        self.selector = selector
        self.field = field if isinstance(field, Field | None) else Field.parse(str(field))
        self.model = Model.load(model)
        self._finder = ToolFinder(vp, calibration, conic_model)
        self._selectors = cache(partial(load_selector, model=self.model))
        loaded = load_engine(self.model.network, engine)
        self.engine, self.notice = loaded.name, loaded.notice
        self.on_gpu = loaded.name in GPU_ENGINES
        self.predict = pathways_for(self.model, loaded)
        self.warm_up()

    @property
    def selector(self) -> str:
        return self._selector

    @selector.setter
    def selector(self, name: str) -> None:
        if name not in (names := get_args(SelectorName)):
            raise InputError(f"No selector is named {name!r}: use one of {', '.join(names)}.")
        self._selector = name

    @property
    def vp(self) -> str:
        return self._finder.method

    @vp.setter
    def vp(self, method: str) -> None:
        self._finder.method = method

    def segment(self, rgb: Picture) -> Result:
        """`rgb` is uint8 (height, width, 3). Nothing is remembered between calls."""
        frame = Frame.from_rgb(rgb)
        field = self.field_of(frame, find_field)
        prediction = self.predict(frame, field)
        scores = self.score(prediction)
        return self.conclude(frame, field, prediction, scores, PATHWAYS[scores.argmax()])

    def field_of(self, frame: Frame, finder: Callable[[Frame], Field]) -> Field:
        return self.field.within(frame.width, frame.height) if self.field else finder(frame)

    def score(self, prediction: Prediction) -> Floats:
        return self._selectors(self.selector)(prediction)

    def conclude(
        self,
        frame: Frame,
        field: Field,
        prediction: Prediction,
        scores: Floats,
        pathway: Pathway,
        tracker: ToolFinder | None = None,
    ) -> Result:
        if tracker:
            tracker.method = self.vp
        tools = (tracker or self._finder).find(
            prediction.probability(pathway),
            prediction.warps.visible,
            field,
            frame.time_s if tracker else None,
            frame_size=(frame.width, frame.height),
        )
        latency_ms = (time.perf_counter() - frame.arrived_s) * 1000
        return Result(frame, field, prediction, pathway, margin(scores), tools, latency_ms)

    def new_tool_finder(self) -> ToolFinder:
        """One with no tracks, which shares the network and the lens that are already loaded."""
        finder = copy.copy(self._finder)
        finder.reset()
        return finder

    def warm_up(self) -> None:
        """Pay for first calls now, not on the first frame."""
        side = self.model.size
        frame = Frame.from_rgb(np.zeros((side, side, 3), np.uint8))
        self.score(self.predict(frame, Field.whole(side, side)))
