"""From a mask to tools."""

from pathlib import Path

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError
from rtseg.tools.baselines import by_lines, by_triangle
from rtseg.tools.calibration_files import read_calibration
from rtseg.tools.canvas import Canvas
from rtseg.tools.conic import ConicSearch, conic_engine
from rtseg.tools.describe import describe
from rtseg.tools.estimates import Estimate
from rtseg.tools.masks import checked_masks
from rtseg.tools.outline import trace
from rtseg.tools.silhouettes import Silhouette, find_silhouettes
from rtseg.tools.tips import find_tip
from rtseg.tools.tool import Tool
from rtseg.tools.tracks import Track, Tracker
from rtseg.views.field import Field
from rtseg_engines import Engine

METHODS = ("conic", "lines", "triangle")
# A network's outline can be clean, straight and in the wrong place. These two are fitted against
# the labelled masks of videos that it had not trained on.
PREDICTED_SIDE_ERROR = 0.35  # at the end of a side, in canvas pixels
PREDICTED_SHAPE_ODDS = 0.8  # that it is the tool's outline at all


class ToolFinder:
    """Finds the tools in one frame after another. Several threads may call it without `time_s`."""

    def __init__(
        self,
        method: str = "conic",
        calibration: Path | str | None = None,
        conic_model: Path | str | None = None,
    ) -> None:
        self._conic_model = None if conic_model is None else Path(conic_model)
        self._engine: Engine | None = None
        self._lens = None if calibration is None else read_calibration(Path(calibration))
        self._canvas: tuple[object, Canvas] | None = None
        self.method = method
        self.reset()

    @property
    def method(self) -> str:
        return self._method

    @method.setter
    def method(self, method: str) -> None:
        if method not in METHODS:
            raise InputError(
                f"There is no vanishing-point method {method!r}: use {', '.join(METHODS)}."
            )
        if method == "conic" and self._engine is None:
            self._engine = conic_engine(self._conic_model)  # now, so that no frame waits for it
        self._method = method

    def reset(self) -> None:
        """Forget all tracks, and number tools from 1 again."""
        self._tracker = Tracker()

    def forget(self) -> None:
        """Forget all tracks, so that each tool gets an id that no other has had."""
        self._tracker.forget()

    def find(
        self,
        probability: Floats,
        visible: Mask,
        field: Field,
        time_s: float | None = None,
        *,
        frame_size: tuple[int, int],
    ) -> tuple[Tool, ...]:
        """The tools in source pixels, largest first. Both arrays cover `field.box`.

        `probability` is a network's answer, or a bool mask, which is trusted more.
        With `time_s` the tools are tracked, so call it in frame order. `visible` is read again
        only when the field changes.
        """
        canvas = self._canvas_for(visible, field, frame_size)
        outline = trace(probability, canvas)
        silhouettes = find_silhouettes(outline, canvas)
        tracker = Tracker() if time_s is None else self._tracker
        # Empty frames too, since the tracker takes the stream's rate from its calls.
        silhouettes, tracks = tracker.follow(silhouettes, canvas, time_s or 0.0)
        if outline is None or not silhouettes:
            return ()
        estimates = self._estimates(silhouettes, tracks, outline.levels, canvas)
        tools = []
        for tool, track, estimate in zip(silhouettes, tracks, estimates, strict=True):
            if estimate:
                one, other = estimate.sides
                estimate.sides = one.trimmed_to(tool.points), other.trimmed_to(tool.points)
                if probability.dtype != bool:
                    odds = estimate.odds_despite(PREDICTED_SIDE_ERROR, canvas)
                    estimate.confidence *= PREDICTED_SHAPE_ODDS * odds
            sides = estimate.sides if estimate else None
            tip, track.has_open_jaws = find_tip(tool, sides, track.has_open_jaws)
            tip = track.steady_tip(tip, canvas)
            steady = track.steady_point(estimate, canvas) if estimate else None
            tools.append(describe(track.id, tool, tip, steady, canvas))
        return tuple(tools)

    def _canvas_for(self, visible: Mask, field: Field, frame_size: tuple[int, int]) -> Canvas:
        key, cached = (field, visible.shape, frame_size), self._canvas
        if cached is None or cached[0] != key:
            cached = self._canvas = key, Canvas(field.box, visible, frame_size, self._lens)
        return cached[1]

    def _estimates(
        self, tools: list[Silhouette], tracks: list[Track], levels: Floats, canvas: Canvas
    ) -> list[Estimate | None]:
        if (method := self.method) != "conic":
            return [
                (by_lines if method == "lines" else by_triangle)(tool, canvas) for tool in tools
            ]
        assert self._engine is not None
        search = ConicSearch(self._engine, levels, canvas)
        return [
            search.estimate(tool, track.expected) for tool, track in zip(tools, tracks, strict=True)
        ]


def find_tools(mask: Mask, visible: Mask | None = None, method: str = "conic") -> list[Tool]:
    """The tools in a mask of any size, largest first. `visible` is the field of view."""
    mask, visible = checked_masks(mask, visible)
    height, width = mask.shape
    field = Field.whole(width, height)
    return list(ToolFinder(method).find(mask, visible, field, frame_size=(width, height)))
