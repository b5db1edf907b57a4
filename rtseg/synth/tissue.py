"""A made-up abdomen: a wall, a liver, lobes of fat and loops of bowel, laid over one another."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.synth.noise import blur, fractal_noise, smooth_noise


class Material(NamedTuple):
    """Colours are linear RGB. Sizes are shares of the picture's width."""

    colours: tuple[tuple[float, float, float], tuple[float, float, float]]  # mottled between
    vessels: float  # how strongly they show
    lobule: float = 0.0  # the size of its lumps; 0 for smooth


WALL = Material(((0.36, 0.07, 0.07), (0.58, 0.26, 0.24)), vessels=1.0)
LIVER = Material(((0.13, 0.014, 0.018), (0.24, 0.045, 0.055)), vessels=0.1)
FAT = Material(((0.72, 0.27, 0.11), (0.9, 0.58, 0.2)), vessels=0.9, lobule=0.045)
BOWEL = Material(((0.66, 0.19, 0.16), (0.84, 0.44, 0.34)), vessels=0.8)
SAC = Material(((0.52, 0.34, 0.36), (0.92, 0.68, 0.46)), vessels=1.1)
BLOOD_ABSORBS = np.array([0.45, 2.4, 2.0], np.float32)


@dataclass
class Tissue:
    """float32 maps, (height, width, channels)."""

    colour: Floats  # linear RGB, darkened in creases
    slope: Floats  # of the surface along x and y
    ripple: Floats  # fine slopes, which only highlights show


def random_tissue(rng: np.random.Generator, width: int, height: int) -> Tissue:
    painter = _Painter(rng, width, height)
    turn = rng.normal(0, 0.5)  # the liver is mostly at the top

    def place(x: float, y: float) -> Floats:
        spot = complex(x, y) * np.exp(1j * turn) + complex(*rng.normal(0, 0.04, 2))
        return np.asarray(np.array([width, height]) / 2 + width * np.array([spot.real, spot.imag]))

    for x in rng.permutation([-0.27, 0.2]):
        painter.lay(LIVER, painter.lump(place(x, -0.2), rng.uniform(0.2, 0.32), turn), 0.1)
    painter.lay(SAC, painter.lump(place(0, -0.02), rng.uniform(0.13, 0.18), turn + 1.2), 0.1)
    for x in rng.permutation([-0.33, 0.0, 0.3]):
        painter.lay(FAT, painter.lump(place(x, 0.17), rng.uniform(0.14, 0.24), turn), 0.05)
    for x in rng.permutation([-0.35, 0.35])[: rng.integers(1, 3)]:
        girth = rng.uniform(0.045, 0.065)
        painter.lay(BOWEL, painter.tube(place(x, 0.22), girth, turn - 1.6 * x), girth)
    return painter.finished()


class _Painter:
    def __init__(self, rng: np.random.Generator, width: int, height: int) -> None:
        self.rng, self.width, self.shape = rng, width, (height, width)
        self.grid = np.indices(self.shape, np.float32)[::-1].transpose(1, 2, 0).copy()
        self.vessels = self._vessels()
        self.colour = 0.6 * self._colour(WALL)
        self.slope = _slope(0.02 * width * self._noise(0.16, 3))

    def lump(self, centre: Floats, radius: float, angle: float) -> Floats:
        axes = 2 * radius * self.width * np.array([1.15, self.rng.uniform(0.5, 0.75)])
        outline = (centre.tolist(), axes.tolist(), math.degrees(angle + self.rng.normal(0, 0.3)))
        return cv2.ellipse(np.zeros(self.shape, np.uint8), outline, 255, -1)

    def tube(self, middle: Floats, radius: float, angle: float) -> Floats:
        phase = self.rng.uniform(0, 2 * math.pi)
        headings = angle + 0.6 * np.sin(phase + np.linspace(0, 12, 90))
        path = np.cumsum(np.stack([np.cos(headings), np.sin(headings)], -1), 0) * 0.016 * self.width
        points = (path - path[45] + middle).astype(np.int32)
        thickness = max(round(2 * radius * self.width), 1)
        return cv2.polylines(np.zeros(self.shape, np.uint8), [points], False, 255, thickness)

    def lay(self, material: Material, shape: Floats, rounding: float) -> None:
        """Put an organ on top. Its edge curves away over `rounding`, and shades what is below."""
        inset: Floats = cv2.distanceTransform(shape, cv2.DIST_L2, 5)
        outset = cv2.distanceTransform(~shape, cv2.DIST_L2, 5)
        inset = (inset - outset).clip(-self.width, self.width) / self.width
        inset = self._warped(blur(inset, 0.006 * self.width), 0.013, 0.17)
        colour, height = self._colour(material), 0.003 * self._noise(0.08, 3)
        if material.lobule:
            lobules = self._lobules(material.lobule)
            inset += 0.014 * lobules
            height += 0.28 * material.lobule * lobules
            colour *= np.exp(0.3 * (lobules[..., None] - 0.6) * BLOOD_ABSORBS)
        rise = (inset / rounding).clip(0, 1)
        height += 0.7 * rounding * np.sqrt(rise * (2 - rise) + 0.03)
        cover = (inset * 250).clip(0, 1)[..., None]
        crease = 0.5 * np.exp(inset.clip(max=0) / 0.035) + 0.5 * np.exp(inset.clip(max=0) / 0.006)
        self.colour *= np.exp(-crease[..., None] * (0.7 + 0.4 * BLOOD_ABSORBS))
        colour *= np.exp(-0.3 * np.exp(-inset.clip(0)[..., None] / 0.012) * BLOOD_ABSORBS)
        self.colour += cover * (colour - self.colour)
        self.slope += cover * (_slope(blur(height * self.width, 0.002 * self.width)) - self.slope)

    def finished(self) -> Tissue:
        blood = (self._noise(0.07, 5) - 1.0).clip(0, 1) ** 2 / 2
        colour = self.colour * np.exp(-1.6 * blood[..., None] * BLOOD_ABSORBS)
        ripple = fractal_noise(self.rng, (*self.shape, 2), 0.009 * self.width, 2)
        unevenness = (0.09 + 0.05 * self._noise(0.1, 1)).clip(0.03)
        return Tissue(colour, self.slope, ripple * unevenness[..., None])

    def _noise(self, cell: float, octaves: int) -> Floats:
        return fractal_noise(self.rng, self.shape, cell * self.width, octaves)

    def _warped(self, picture: Floats, distance: float, cell: float) -> Floats:
        shift = smooth_noise(self.rng, (*self.shape, 2), cell * self.width) * distance * self.width
        x, y = cv2.split(self.grid + shift)
        return cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    def _colour(self, material: Material) -> Floats:
        first, second = np.array(material.colours, np.float32)
        mix = (0.5 + 0.3 * self._noise(0.09, 5)).clip(0, 1)[..., None]
        vessels = np.roll(self.vessels, self.rng.integers(self.width, size=2).tolist(), (0, 1))
        blood = material.vessels * vessels + 0.05 * self._noise(0.007, 3)
        return np.asarray(
            (first + mix * (second - first)) * np.exp(-blood[..., None] * BLOOD_ABSORBS)
        )

    def _lobules(self, size: float) -> Floats:
        """Rounded cells: 1 in their middles, near 0 in the grooves between them."""
        seeds = self.rng.random(self.shape) > (size * self.width) ** -2
        distance = cv2.distanceTransform(seeds.astype(np.uint8), cv2.DIST_L2, 5)
        cells = np.exp(-2 * (distance / (size * self.width)).clip(max=2) ** 2)
        return self._warped(blur(cells, 0.002 * self.width), 0.004, 0.03)

    def _vessels(self) -> Floats:
        """Branching trees, 0 to 1."""
        rng, step = self.rng, 0.008 * self.width
        drawn = np.zeros(self.shape, np.uint8)
        roots = rng.random((60, 2)) * self.shape[::-1]
        branches = [(root, rng.uniform(0, 2 * math.pi), rng.uniform(0.6, 1)) for root in roots]
        while branches:
            start, heading, girth = branches.pop()
            headings = heading + np.cumsum(rng.normal(0, 0.3, rng.integers(3, 9)))
            steps = step * np.stack([np.cos(headings), np.sin(headings)], -1)
            path = np.cumsum([start, *steps], 0)
            width_px = 0.0024 * self.width * girth
            strength = 255 * girth * min(width_px, 1)
            points = [(path * 16).astype(np.int32)]
            cv2.polylines(drawn, points, False, strength, max(int(width_px), 1), cv2.LINE_AA, 4)
            if girth > 0.3:
                side = rng.choice([-1, 1])
                branches.append((path[-1], headings[-1] + 0.2 * side, 0.85 * girth))
                branches.append((path[-1], headings[-1] - 0.9 * side, 0.6 * girth))
        sharp = drawn.astype(np.float32) / 255
        depth = (0.55 + 0.3 * self._noise(0.1, 2)).clip(0.1, 1)
        depth *= _fading_border(self.shape, 0.02 * self.width)
        return np.asarray(
            depth * (blur(sharp, 0.0009 * self.width) + 0.9 * blur(sharp, 0.008 * self.width))
        )


def _fading_border(shape: tuple[int, int], width_px: float) -> Floats:
    """So that shifted copies show no seam."""
    down, across = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in shape)
    return np.asarray((np.minimum.outer(down, across) / width_px).clip(max=1))


def _slope(height_px: Floats) -> Floats:
    return np.stack([np.gradient(height_px, axis=axis) for axis in (1, 0)], -1)
