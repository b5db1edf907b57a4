"""What was found on the canvas, as a `Tool` in source pixels."""

import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.canvas import Canvas
from rtseg.tools.estimates import Estimate, heading, homogeneous
from rtseg.tools.plane import area_of, as_point, corners, unit
from rtseg.tools.silhouettes import Silhouette
from rtseg.tools.tool import Point, Tool

OUTLINE_TOLERANCE = 0.5
PARALLEL = 1e-5  # a ray with less depth than this meets the picture's plane nowhere


def describe(
    number: int, tool: Silhouette, tip: complex, estimate: Estimate | None, canvas: Canvas
) -> Tool:
    rims = [canvas.to_source(rim) for rim in tool.rims]
    outlines = tuple(_as_points(corners(rim, OUTLINE_TOLERANCE * canvas.pitch)) for rim in rims)
    area = round(tool.area * _pixel_area(tool, rims, canvas))
    if estimate is None:
        base, tip = canvas.to_source(np.array([tool.base, tip])).tolist()
        return Tool(
            number, area, as_point(tip), as_point(unit(tip - base)), None, 0.0, outlines=outlines
        )

    point, w = homogeneous(estimate.ray, canvas)
    converges = abs(estimate.ray[2]) > PARALLEL
    places = [tip, point / w if converges else tip]
    for side in estimate.sides:
        half = heading(side.centre, estimate.ray, canvas) * max(side.half_length, 1)
        places += [side.centre - half, side.centre + half]
    tip, vanishing, base_a, tip_a, base_b, tip_b = canvas.to_source(np.array(places)).tolist()
    ideal = complex(canvas.to_ideal(np.array(point), w))
    return Tool(
        id=number,
        area_px=area,
        tip=as_point(tip),
        direction=as_point(unit(unit(tip_a - base_a) + unit(tip_b - base_b))),
        vanishing_point=as_point(vanishing) if converges else None,
        confidence=estimate.confidence if converges else 0.0,
        direction_3d=canvas.lens.direction(ideal, w) if canvas.lens else None,
        sides=((as_point(base_a), as_point(tip_a)), (as_point(base_b), as_point(tip_b))),
        outlines=outlines,
    )


def _as_points(places: Floats) -> tuple[Point, ...]:
    return tuple(zip(places.real.tolist(), places.imag.tolist(), strict=True))


def _pixel_area(tool: Silhouette, shown: list[Floats], canvas: Canvas) -> float:
    """How many source pixels one of the tool's canvas pixels covers."""
    if canvas.lens is None:
        return canvas.pitch**2
    return sum(map(area_of, shown)) / max(sum(map(area_of, tool.rims)), 1)
