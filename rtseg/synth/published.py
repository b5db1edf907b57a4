"""The three flat data sets of Venkatesan's paper, drawn by Pillow at 256×256."""

import math
from itertools import pairwise
from typing import Literal

import numpy as np
from PIL import Image, ImageDraw

from rtseg.arrays import Floats, Mask
from rtseg.synth.camera import Camera, unit
from rtseg.synth.sample import Sample, TrueTool
from rtseg.views.field import visible_in_frame

PublishedSet = Literal["unjointed", "occluded", "jointed"]

CAMERA = Camera(256, 256)
RADIUS_PX = 128
SUPERSAMPLE = 4  # Pillow rounds corners to whole pixels, which would turn the sides


def published_sample(name: PublishedSet, rng: np.random.Generator) -> Sample:
    """One tool of tapering quadrilaterals that ends in a half disc."""
    edges = [_base(rng)]
    for _ in range(rng.integers(2, 4) if name == "jointed" else 1):
        edges.append(_next_edge(edges[-1], rng))
    field = CAMERA.disc(RADIUS_PX)
    visible = visible_in_frame(field, CAMERA.width, CAMERA.height)
    blobs = _blobs(edges, rng) if name == "occluded" else []
    mask = _draw(edges, blobs) & visible
    return Sample(mask, (_truth(edges[-2], edges[-1], mask),), field, visible)


def _heading(angles: Floats | float) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def _measure(edge: Floats) -> tuple[Floats, float, float]:
    """An edge's middle, half its length, and its angle. The tool goes on at that angle + π/2."""
    dx, dy = edge[1] - edge[0]
    return edge.mean(0), math.hypot(dx, dy) / 2, math.atan2(dy, dx)


def _base(rng: np.random.Generator) -> Floats:
    span = rng.uniform(math.pi / 9, math.pi / 5)
    start = rng.uniform(0, math.pi - span)
    return np.asarray(CAMERA.centre + RADIUS_PX * _heading(np.array([start, start + span])))


def _next_edge(edge: Floats, rng: np.random.Generator) -> Floats:
    middle, half_length, angle = _measure(edge)
    middle = middle + rng.uniform(45, 85) * _heading(angle + math.pi / 2)
    turn = rng.uniform(-math.pi / 5, math.pi / 5)
    half = rng.uniform(0.4, 0.6) * half_length * _heading(angle + turn)
    return np.stack([middle - half, middle + half])


def _half_disc(edge: Floats) -> Floats:
    middle, radius, angle = _measure(edge)
    return np.asarray(middle + radius * _heading(angle + np.linspace(0, math.pi, 24)))


def _blobs(edges: list[Floats], rng: np.random.Generator) -> list[Floats]:
    """One to three lumpy outlines, each centred on or near the tool."""
    angles = np.linspace(0, 2 * math.pi, 32, endpoint=False)
    blobs = []
    for _ in range(rng.integers(1, 4)):
        along, across = rng.uniform(0, 1), rng.uniform(-0.2, 1.2)
        left, right = edges[0] + along * (edges[-1] - edges[0])
        lumps = sum(rng.uniform(0, 0.2) * np.sin(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5))
        radii = rng.uniform(6, 18) * (np.ones(len(angles)) + lumps)
        blobs.append(left + across * (right - left) + radii[:, None] * _heading(angles))
    return blobs


def _draw(edges: list[Floats], blobs: list[Floats]) -> Mask:
    image = Image.new("L", (CAMERA.width * SUPERSAMPLE, CAMERA.height * SUPERSAMPLE))
    segments = [np.concatenate([near, far[::-1]]) for near, far in pairwise(edges)]
    for polygons, fill in (([*segments, _half_disc(edges[-1])], 255), (blobs, 0)):
        for polygon in polygons:
            ImageDraw.Draw(image).polygon(((polygon + 0.5) * SUPERSAMPLE).ravel().tolist(), fill)
    return np.asarray(image.reduce(SUPERSAMPLE)) > 135


def _truth(near: Floats, far: Floats, mask: Mask) -> TrueTool:
    left, right = np.cross(np.c_[near, np.ones(2)], np.c_[far, np.ones(2)])
    point = np.cross(left, right)
    point *= math.copysign(1, point[2])
    direction = unit(unit(far - near).sum(0))
    middle, radius, _ = _measure(far)
    ray = unit(np.linalg.solve(CAMERA.matrix, point))
    return TrueTool(CAMERA.matrix @ ray, middle + radius * direction, direction, ray, mask)
