"""The field of view: the part of a frame that shows the scene."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError


class Box(NamedTuple):
    """Whole pixels of a frame: columns `left` to `right` - 1, rows `top` to `bottom` - 1."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return self.width * self.height


class Circle(NamedTuple):
    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Field:
    """A disc clipped by its bounding box, or the box alone, in source pixels.

    The rectangular view is the box resized to a square.
    """

    box: Box
    circle: Circle | None = None
    is_guess: bool = False  # no frame has yet been lit well enough to show the border
    is_given: bool = field(default=False, compare=False)  # by the user, and so not to be doubted

    @classmethod
    def whole(cls, width: int, height: int) -> Field:
        return cls(Box(0, 0, width, height))

    @classmethod
    def clipped(cls, box: Box, circle: Circle | None) -> Field:
        """The part of `box` inside `circle`, with the box drawn tight."""
        if circle is None:
            return cls(box)
        x, y, radius = circle
        tight = Box(
            max(box.left, math.ceil(x - radius)),
            max(box.top, math.ceil(y - radius)),
            min(box.right, math.floor(x + radius) + 1),
            min(box.bottom, math.floor(y + radius) + 1),
        )
        return cls(tight, circle)

    @classmethod
    def parse(cls, text: str) -> Field:
        """Read `circle:X,Y,RADIUS` or `rect:X,Y,WIDTH,HEIGHT`."""
        shape, _, rest = text.partition(":")
        try:
            numbers = [round(float(number)) for number in rest.split(",")]
        except ValueError, OverflowError:
            numbers = []
        match shape.strip().lower(), numbers:
            case "circle", [x, y, radius] if radius > 0:
                box = Box(x - radius, y - radius, x + radius + 1, y + radius + 1)
                return cls(box, Circle(x, y, radius))
            case "rect", [x, y, width, height] if width > 0 and height > 0:
                return cls(Box(x, y, x + width, y + height))
        raise InputError(
            f"Cannot read the field of view {text!r}: "
            "give circle:X,Y,RADIUS or rect:X,Y,WIDTH,HEIGHT, in pixels."
        )

    def within(self, width: int, height: int) -> Field:
        """A user's field, cut to a frame of the given size."""
        left, top, right, bottom = self.box
        box = Box(max(left, 0), max(top, 0), min(right, width), min(bottom, height))
        if box.width < 2 or box.height < 2:
            raise InputError(
                f"The field of view lies outside the {width}x{height} picture: "
                "give it in the picture's pixels."
            )
        return Field(box, self.circle, is_given=True)

    def contains(self, x: Floats, y: Floats) -> Mask:
        """Which source points are in the field; `x` and `y` broadcast."""
        left, top, right, bottom = self.box
        inside = ((x >= left - 0.5) & (x < right - 0.5)) & ((y >= top - 0.5) & (y < bottom - 0.5))
        if self.circle is not None:
            inside &= (x - self.circle.x) ** 2 <= self.circle.radius**2 - (y - self.circle.y) ** 2
        return inside

    def visible(self, width: int, height: int) -> Mask:
        """The field as a mask of the whole frame."""
        return self.contains(np.arange(width)[None], np.arange(height)[:, None])

    def to_source(self, points: Floats, size: int) -> Floats:
        """(..., 2) points of a rectangular view of `size` pixels a side, in source pixels."""
        scale = np.array([self.box.width, self.box.height]) / size
        return np.asarray((points + 0.5) * scale - 0.5 + self.box[:2])

    def to_view(self, points: Floats, size: int) -> Floats:
        """The inverse of `to_source`."""
        scale = np.array([self.box.width, self.box.height]) / size
        return np.asarray((points - np.array(self.box[:2]) + 0.5) / scale - 0.5)


@lru_cache(maxsize=2)
def visible_in_frame(field: Field, width: int, height: int) -> Mask:
    """`field.visible`, shared between frames: do not write to it."""
    return field.visible(width, height)
