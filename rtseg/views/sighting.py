"""What one frame shows of the field of view."""

from dataclasses import dataclass

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask, Picture
from rtseg.video.frame import Frame
from rtseg.views.circle_fit import rim_of_outline, rim_of_steps
from rtseg.views.field import Box, Circle, Field

THUMBNAIL_SIDE = 256
BRIGHTEST_BORDER = 140  # of 255; a flat area brighter than this is glare
ABOVE_BORDER = 7  # grey levels that set the scene apart from the border's noise
SMALLEST_SCENE = 0.06  # share of the picture; with less lit, the frame is too dark to judge
DIMMEST_SCENE = 40  # of 255; in less light, a rim that is not seen may still be there


@dataclass(frozen=True)
class Sighting:
    field: Field
    lit: Mask  # the scene's pixels, in the thumbnail
    frame_size: tuple[int, int]

    def spills_from(self, field: Field) -> bool:
        width, height = self.frame_size
        rows, columns = self.lit.shape
        x = (np.arange(columns) + 0.5) * width / columns - 0.5
        y = (np.arange(rows) + 0.5) * height / rows - 0.5
        outside = self.lit & ~field.contains(x[None], y[:, None])
        return bool(np.count_nonzero(outside) > 0.02 * np.count_nonzero(self.lit))


def look(frame: Frame) -> Sighting | None:
    """None where the frame is too dark or too washed out to say."""
    shrink = max(frame.width, frame.height) / THUMBNAIL_SIDE
    columns, rows = (max(8, round(side / shrink)) for side in (frame.width, frame.height))
    thumbnail = frame.scaled(Box(0, 0, frame.width, frame.height), columns, rows)
    red, green, blue = cv2.split(thumbnail)
    brightness = cv2.max(cv2.max(red, green), blue)
    if np.count_nonzero(brightness > 235) > 0.9 * brightness.size:
        return None
    lit = _scene(thumbnail, brightness)
    if np.count_nonzero(lit) < SMALLEST_SCENE * lit.size:
        return None

    if rim := rim_of_steps(brightness) or rim_of_outline(lit, brightness):
        lit = _pieces_within(lit, rim) & Field(Box(0, 0, columns, rows), rim).visible(columns, rows)
    elif np.median(brightness[lit]) < DIMMEST_SCENE:
        return None
    x_scale, y_scale = frame.width / columns, frame.height / rows
    left, right = _straight_edges(lit.mean(axis=0), x_scale)
    top, bottom = _straight_edges(lit.mean(axis=1), y_scale)
    circle = None
    if rim is not None:
        x, y = (rim.x + 0.5) * x_scale - 0.5, (rim.y + 0.5) * y_scale - 0.5
        circle = Circle(round(x, 1), round(y, 1), round(rim.radius * shrink, 1))
    field = Field.clipped(Box(left, top, right, bottom), circle)
    if min(field.box.width, field.box.height) < 0.25 * min(frame.width, frame.height):
        return None
    return Sighting(field, lit, (frame.width, frame.height))


def _scene(thumbnail: Picture, brightness: Floats) -> Mask:
    """The large areas that differ from the border. Text and small menus are left out."""
    level = _border_level(thumbnail)
    if level is None:
        return np.ones(brightness.shape, bool)
    border = cv2.inRange(thumbnail, level - ABOVE_BORDER, level + ABOVE_BORDER)
    return _large_areas(cv2.bitwise_not(border))


def _large_areas(marked: Picture) -> Mask:
    opened = cv2.morphologyEx(marked, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    outlines, _ = cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(outline) for outline in outlines]
    least = 0.1 * max(areas, default=0)
    large = [outline for outline, area in zip(outlines, areas, strict=True) if area >= least]
    return cv2.drawContours(np.zeros_like(marked), large, -1, (1,), cv2.FILLED).view(bool)


def _border_level(thumbnail: Picture) -> Floats | None:
    """The border's colour: a dull grey along much of the picture's edge, or a blue along more."""
    sides = [thumbnail[1], thumbnail[-2], thumbnail[:, 1], thumbnail[:, -2]]
    edge = np.concatenate(sides).astype(np.int16)
    brightest = edge.max(axis=1)
    is_grey, is_blue = brightest - edge.min(axis=1) <= 12, edge[:, 2] == brightest
    for has_hue, least_share in ((is_grey, 0.06), (is_blue, 0.45)):
        dull = has_hue & (brightest <= BRIGHTEST_BORDER)
        counts = np.convolve(np.bincount(brightest[dull], minlength=256), np.ones(5), "same")
        commonest = int(counts.argmax())
        if counts[commonest] >= least_share * len(edge):
            return np.asarray(np.median(edge[dull & (np.abs(brightest - commonest) <= 2)], axis=0))
    return None


def _pieces_within(lit: Mask, rim: Circle) -> Mask:
    """`lit` without the separate pieces, such as a menu, that lie outside the disc."""
    _, labels, _, centroids = cv2.connectedComponentsWithStats(lit.view(np.uint8))
    inside = np.linalg.norm(centroids - rim[:2], axis=1) < rim.radius
    inside[0] = False
    return lit if inside[1:].all() else inside[labels]


def _straight_edges(lit_share: Floats, scale: float) -> tuple[int, int]:
    """Where the scene starts and ends along one axis, in source pixels.

    A scene that fades out is in shadow, not cut off, so it reaches the picture's edge.
    """
    margins = []
    for profile in (lit_share, lit_share[::-1]):
        start = int(np.argmax(profile > 0.02))
        abrupt = profile[start : start + 2].max() > 0.4 * profile.max()
        margins.append(start + 0.5 if abrupt and start else 0)
    return round(margins[0] * scale), round((len(lit_share) - margins[1]) * scale)
