"""A synthetic frame's exact truth. Coordinates are pixels from the centre of the top-left one."""

from dataclasses import dataclass

from rtseg.arrays import Floats, Mask
from rtseg.views.field import Field


@dataclass(frozen=True, eq=False)
class TrueTool:
    """The directions and the vanishing point are those of the tool's last straight segment."""

    vanishing_point: Floats  # homogeneous (x, y, w); w is 0 where the sides are parallel
    tip: Floats  # (x, y), midway between open jaws
    direction: Floats  # unit (x, y), towards the tip
    direction_3d: Floats  # unit, towards the tip; x is right, y down and z away from the camera
    mask: Mask  # where this tool is seen


@dataclass(frozen=True, eq=False)
class Sample:
    mask: Mask  # where any tool is seen
    tools: tuple[TrueTool, ...]
    field: Field
    visible: Mask  # the field of view, as a mask
