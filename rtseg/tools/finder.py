"""From a mask to tools."""

from pathlib import Path

import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError
from rtseg.tools.canvas import Canvas
from rtseg.tools.outline import trace
from rtseg.tools.plane import as_point, unit
from rtseg.tools.sides import fit_side, meet, points_of
from rtseg.tools.silhouettes import find_silhouettes
from rtseg.tools.tips import blob_axis, find_tip
from rtseg.tools.tool import Tool
from rtseg.views.field import Field

METHODS = ("conic", "lines", "triangle")


class ToolFinder:
    def __init__(self, method: str = "conic", calibration: Path | None = None) -> None:
        if method not in METHODS:
            raise InputError(
                f"Unknown vanishing-point method {method!r}: use {', '.join(METHODS)}."
            )
        self.method = method
        self._canvas: tuple[object, Canvas] | None = None

    def reset(self) -> None:
        """Forget all tracks."""

    def find(
        self,
        probability: Floats,
        visible: Mask,
        field: Field,
        time_s: float | None = None,
        *,
        frame_size: tuple[int, int] | None = None,
    ) -> tuple[Tool, ...]:
        key = field, visible.shape, frame_size
        cached = self._canvas
        if cached is None or cached[0] != key:
            cached = self._canvas = key, Canvas(field.box, visible, frame_size or field.box[2:])
        canvas = cached[1]
        outline = trace(canvas.draw(probability), canvas.clearance)
        if outline is None:
            return ()
        tools = []
        for number, tool in enumerate(find_silhouettes(outline, canvas), 1):
            point, confidence, sides = None, 0.0, ()
            if tool.chain:
                longest = max(segment.length for segment in tool.chain)
                segment = [s for s in tool.chain if s.length >= min(longest, 35)][-1]
                estimate = meet(
                    *(
                        fit_side(points_of(line, outline.points), segment.axis)
                        for line in (segment.ahead, segment.back)
                    ),
                    canvas,
                )
                tip = find_tip(tool.points, segment)
                direction = unit(sum(side.direction for side in estimate.sides))
                x, y, z = estimate.ray.tolist()
                confidence = estimate.confidence
                if abs(z) > 1e-5:
                    point = as_point(
                        complex(
                            canvas.to_source(canvas.principal + canvas.focal * complex(x, y) / z)
                        )
                    )
                sides = tuple(
                    tuple(
                        map(
                            as_point,
                            canvas.to_source(
                                s.centre + s.direction * np.array([s.start, s.stop])
                            ).tolist(),
                        )
                    )
                    for s in estimate.sides
                )
            else:
                tip, direction = blob_axis(tool, canvas)
            outlines = tuple(
                tuple(map(as_point, canvas.to_source(p).tolist())) for p in tool.polygons
            )
            area = round(tool.area * canvas.pitch**2)
            tip_point = as_point(complex(canvas.to_source(tip)))
            tools.append(
                Tool(
                    number,
                    area,
                    tip_point,
                    as_point(direction),
                    point,
                    confidence,
                    None,
                    sides,
                    outlines,
                )
            )
        return tuple(tools)


def find_tools(mask: Mask, visible: Mask | None = None, method: str = "conic") -> list[Tool]:
    mask = np.asarray(mask) > 0
    visible = np.ones_like(mask) if visible is None else np.asarray(visible) > 0
    height, width = mask.shape
    return list(ToolFinder(method).find(mask & visible, visible, Field.whole(width, height)))
