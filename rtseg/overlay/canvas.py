"""Anti-aliased shapes that scale with the picture, and touch only the pixels they cover."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rtseg.arrays import Floats, Picture

Colour = tuple[int, int, int]

INK: Colour = (12, 14, 18)
WHITE: Colour = (255, 255, 255)
FRACTION_BITS = 4  # whole-pixel corners would make slow movement shimmer
# A slanted tool fills little of its bounding box, and more of each strip's. More strips would
# save pixels, but each call into OpenCV must then wait to get the GIL back.
STRIPS = 4


class Canvas:
    """Positions are the picture's pixels. Sizes are in `unit`s, about a pixel at 960×540."""

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.size = np.array(picture.shape[1::-1])
        self.unit = max(math.sqrt(self.size.prod()) / 720, 0.6)

    def tint(self, polygons: Sequence[Floats], colour: Colour, opacity: float) -> None:
        corners = np.concatenate(polygons)
        left, top = corners.min(0).clip(0, self.size).astype(int).tolist()
        right, bottom = (corners.max(0) + 2).clip(0, self.size).astype(int).tolist()
        region = self.picture[top:bottom, left:right]
        if not region.size:
            return
        inside = np.zeros(region.shape[:2], np.uint8)
        fixed = [_fixed(polygon - (left, top)) for polygon in polygons]
        cv2.fillPoly(inside, fixed, 255, shift=FRACTION_BITS)
        blend = np.c_[np.eye(3) * (1 - opacity), np.array(colour) * opacity]
        rows = math.ceil(len(inside) / STRIPS)
        for row in range(0, len(inside), rows):
            x, y, width, height = cv2.boundingRect(inside[row : row + rows])
            if width:
                strip = np.s_[row + y : row + y + height, x : x + width]
                cv2.copyTo(cv2.transform(region[strip], blend), inside[strip], region[strip])

    def lines(
        self, paths: Sequence[Floats], colour: Colour, width: float = 1, closed: bool = False
    ) -> None:
        fixed, thickness = [_fixed(path) for path in paths], max(round(width * self.unit), 1)
        cv2.polylines(self.picture, fixed, closed, colour, thickness, cv2.LINE_AA, FRACTION_BITS)

    def dashes(self, start: Floats, end: Floats, colour: Colour) -> None:
        length = float(np.linalg.norm(end - start))
        period = 11 * self.unit
        starts = np.arange(period / 2, min(length, math.hypot(*self.size)) - period / 2, period)
        shares = (starts[:, None] + [0, period / 2]) / max(length, 1)
        self.lines(list(start + shares[..., None] * (end - start)), colour)

    def dot(self, centre: Floats, radius: float, colour: Colour) -> None:
        self.polygon(self._circle(centre, radius), colour)

    def ring(self, centre: Floats, radius: float, colour: Colour, width: float) -> None:
        self.lines([self._circle(centre, radius)], colour, width, closed=True)

    def polygon(self, corners: Floats, colour: Colour) -> None:
        cv2.fillPoly(self.picture, [_fixed(corners)], colour, cv2.LINE_AA, FRACTION_BITS)

    def holds(self, points: Floats) -> Floats:
        return np.asarray(((points >= 0) & (points < self.size)).all(-1))

    def label(self, text: str, centre: Floats, height: float, fill: Colour, ink: Colour) -> None:
        """Text on a pill, moved as far as it takes to stay in the picture."""
        colours, opacity = _pill(text, round(height * self.unit), fill, ink)
        size = np.array(opacity.shape[::-1])
        if (size > self.size).any():
            return
        left, top = (centre - size / 2).clip(0, self.size - size).round().astype(int)
        region = self.picture[top : top + size[1], left : left + size[0]]
        region[:] = cv2.blendLinear(colours, region, opacity, 1 - opacity)

    def _circle(self, centre: Floats, radius: float) -> Floats:
        return np.asarray(centre + radius * self.unit * _UNIT_CIRCLE)


_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_UNIT_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], -1)


def _fixed(points: Floats) -> Floats:
    return np.asarray(np.rint(points * (1 << FRACTION_BITS)), np.int32)


@lru_cache(maxsize=64)
def _pill(text: str, height_px: int, fill: Colour, ink: Colour) -> tuple[Picture, Floats]:
    """Its colours and its opacity. Drawn large and reduced, since Pillow's shapes are jagged."""
    enlarge = 4
    height = height_px * enlarge
    font = ImageFont.load_default(height * 0.64)
    width = max(height, round((font.getlength(text) + height * 0.6) / enlarge) * enlarge)
    image = Image.new("RGBA", (width, height))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((0, 0, width - 1, height - 1), height / 2, fill, INK, height // 20)
    draw.text((width / 2, height / 2), text, ink, font, "mm", stroke_width=height // 60)
    pixels = np.asarray(image.reduce(enlarge))
    return pixels[..., :3].copy(), pixels[..., 3] / np.float32(255)
