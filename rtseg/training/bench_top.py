"""A frame's tools outside a body: over a drape, a table or a training task."""

import cv2
import numpy as np
from numpy.random import Generator

from rtseg.arrays import Floats, Picture
from rtseg.training.spoil import cloud, filled, mix, saturating


def on_a_bench(layers: Picture, rng: Generator) -> Picture:
    picture, tools = cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB), layers[..., 3].copy()
    opacity = tools / np.float32(255)
    light = _folds(len(layers), rng) * _shadows(opacity, rng)
    bench = cv2.multiply(_cluttered(picture, rng), cv2.merge([light] * 3), dtype=cv2.CV_8U)
    # Steel is red only where it mirrors tissue.
    steel = cv2.transform(picture, saturating(rng.random() ** 2) * rng.uniform(0.7, 1.4))
    mirrored = filled(steel, np.array(cv2.mean(bench)[:3]))
    sheen = rng.uniform(0, 0.2)
    steel = cv2.addWeighted(steel, 1 - sheen, mirrored, sheen, 0)
    return cv2.merge([mix(bench, steel, cv2.blur(opacity, (3, 3))), tools])


def _cluttered(like: Picture, rng: Generator) -> Picture:
    """Boards, pads, pegs and threads. None is long and straight, as a shaft is."""
    size, bench = len(like), filled(like, _paint(rng))
    paints = [_paint(rng).tolist() for _ in range(rng.integers(1, 5))]
    for extent in sorted(size * np.exp(rng.uniform(-3.2, 0, rng.choice([0, 3, 10, 30]))))[::-1]:
        centre, sides = rng.uniform(0, size, 2), extent * rng.uniform(0.45, 1, 2)
        box = centre.tolist(), sides.tolist(), rng.uniform(0, 180)
        paint = paints[rng.integers(len(paints))]
        if rng.random() < 0.5:
            cv2.ellipse(bench, box, paint, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(bench, cv2.boxPoints(box).astype(np.int32), paint, cv2.LINE_AA)
    for _ in range(rng.choice([0, 0, 1, 4])):
        course = cv2.resize(rng.uniform(0, size, (4, 2)), (2, 64), interpolation=cv2.INTER_CUBIC)
        cv2.polylines(bench, [course.astype(np.int32)], False, _paint(rng).tolist(), 1, cv2.LINE_AA)
    return cv2.GaussianBlur(bench, (0, 0), rng.uniform(0.4, 2))


def _paint(rng: Generator) -> Floats:
    """Any colour, but mostly light and pale."""
    return np.asarray(255 * rng.random() ** 0.5 * (1 - rng.random() * rng.random(3) ** 0.7))


def _folds(size: int, rng: Generator) -> Floats:
    """Light on cloth, wood or foam: uneven at several scales, and often with a grain."""
    light = np.ones((size, size), np.float32)
    for cells in (3, 8, 24, 100):
        light += (cloud(size, cells, rng) - 0.5) * rng.random() ** 3 * 0.7
    if rng.random() < 0.5:
        grain = cv2.resize(rng.random((int(rng.integers(8, 80)), 4), np.float32), (size, size))
        turn = cv2.getRotationMatrix2D((size / 2, size / 2), rng.uniform(0, 180), 1)
        grain = cv2.warpAffine(grain, turn, (size, size), borderMode=cv2.BORDER_REFLECT)
        light += (grain - 0.5) * rng.uniform(0, 0.6)
    return light


def _shadows(tools: Floats, rng: Generator) -> Floats:
    offset = rng.uniform(-0.08, 0.08, 2) * len(tools)
    cast = np.roll(tools, offset.astype(int).tolist(), (0, 1))
    soft = cv2.blur(cast, (int(rng.integers(5, 25)),) * 2)
    return np.asarray(1 - soft * max(rng.uniform(-0.5, 0.5), 0))
