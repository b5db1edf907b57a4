"""One tool in one frame. All coordinates are source pixels."""

from dataclasses import dataclass

Point = tuple[float, float]


@dataclass(frozen=True)
class Tool:
    id: int
    area_px: int
    tip: Point
    direction: Point  # unit vector along the last segment, towards the tip
    vanishing_point: Point | None
    confidence: float
    direction_3d: tuple[float, float, float] | None = None  # needs a calibration
    sides: tuple[tuple[Point, Point], ...] = ()  # none or two, each from base to tip
    outlines: tuple[tuple[Point, ...], ...] = ()  # a closed polygon for each visible piece
