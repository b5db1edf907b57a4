"""What other cameras, lights and bad moments do to a picture. No step moves a tool."""

import cv2
import numpy as np
from numpy.random import Generator

from rtseg.arrays import Floats, Picture

LUMA = np.array([0.3, 0.59, 0.11])


def spoil(picture: Picture, tools: Picture, rng: Generator) -> Picture:
    for chance, tint in [(0.12, _dark), (0.12, _pale)]:
        if rng.random() < chance:
            behind = blobs(len(picture), rng) * (1 - tools / np.float32(255))
            picture = mix(picture, tint(picture, rng), behind)
    for chance, step in _STEPS:
        if rng.random() < chance:
            picture = step(picture, rng)
    return picture


def regraded(picture: Picture, rng: Generator) -> Picture:
    """As another camera would show the scene. Black stays about black."""
    return _tone(_colour(picture, rng), rng)


def blobs(size: int, rng: Generator) -> Floats:
    """The opacity of a few rounded patches, with fairly sharp edges."""
    noise = cloud(size, int(rng.integers(4, 10)), rng) + 0.1 * cloud(size, 20, rng)
    return np.asarray(((noise - 0.8) * rng.uniform(5, 40)).clip(0, 1))


def saturating(saturation: float) -> Floats:
    return np.asarray(saturation * np.eye(3) + (1 - saturation) * LUMA)


def cloud(size: int, cells: int, rng: Generator) -> Floats:
    """Smooth noise in about 0..1, (size, size)."""
    coarse = rng.random((cells, cells), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def filled(picture: Picture, colour: Floats) -> Picture:
    """One colour, in the shape of `picture`; rounded, and clipped to 0..255."""
    return cv2.add(np.zeros_like(picture), colour)


def mix(picture: Picture, other: Picture, opacity: Floats) -> Picture:
    opacity = opacity.clip(0, 1)
    return cv2.blendLinear(other, picture, opacity, 1 - opacity)


def _blood(picture: Picture, rng: Generator) -> Picture:
    stain = np.diag([rng.uniform(0.5, 0.9), *rng.uniform(0.1, 0.3) * rng.uniform(0.8, 1.2, 2)])
    patches = (cloud(len(picture), int(rng.integers(5, 20)), rng) - 0.7) * 5
    return mix(picture, cv2.transform(picture, stain), patches.clip(0, rng.uniform(0.5, 0.9)))


def _dark(picture: Picture, rng: Generator) -> Picture:
    """Cavities and clots, which are easily taken for a shaft."""
    tint = rng.uniform(0.08, 0.45) * np.array([1, *[rng.uniform(0.4, 1)] * 2])
    return cv2.transform(picture, np.diag(tint))


def _pale(picture: Picture, rng: Generator) -> Picture:
    """Fascia, gauze and bloodless organs, which are easily taken for steel."""
    tint = saturating(rng.uniform(0.05, 0.5)) * rng.uniform(0.8, 1.6)
    return cv2.transform(picture, np.column_stack([tint, np.full(3, rng.uniform(0, 90))]))


def _shadow(picture: Picture, rng: Generator) -> Picture:
    dark = cv2.convertScaleAbs(picture, alpha=rng.uniform(0.15, 0.6))
    return mix(picture, dark, 1.6 * cloud(len(picture), 3, rng) - 0.4)


def _dim(picture: Picture, rng: Generator) -> Picture:
    return cv2.convertScaleAbs(picture, alpha=rng.uniform(0.3, 0.6))


def _smoke(picture: Picture, rng: Generator) -> Picture:
    grey = filled(picture, rng.uniform(70, 220) + rng.uniform(-10, 15, 3))
    density = rng.uniform(0.15, 0.7) * (
        0.4 + 0.6 * cloud(len(picture), int(rng.integers(2, 6)), rng)
    )
    return mix(picture, grey, density)


def _veil(picture: Picture, rng: Generator) -> Picture:
    """A smeared lens spreads the scene's own light, and a black shaft takes the tissue's colour."""
    cells = int(rng.integers(2, 9))
    coarse = cv2.resize(picture, (cells, cells), interpolation=cv2.INTER_AREA)
    spread = cv2.resize(coarse, picture.shape[:2], interpolation=cv2.INTER_CUBIC)
    return mix(picture, spread, rng.uniform(0.3, 0.7) * (0.7 + 0.4 * cloud(len(picture), 3, rng)))


def _glare(picture: Picture, rng: Generator) -> Picture:
    size = len(picture)
    glints = (cloud(size, int(rng.integers(20, 70)), rng) - 0.88) * 10
    patch = (cloud(size, 4, rng) > 0.75) * glints
    return mix(picture, np.full_like(picture, 255), patch)


def _colour(picture: Picture, rng: Generator) -> Picture:
    """Saturation, white balance, a little hue, and exposure."""
    matrix = saturating(np.exp(rng.uniform(-0.6, 0.4)))
    crosstalk = rng.normal(0, 0.07, (3, 3))
    matrix += crosstalk - crosstalk.mean(axis=1, keepdims=True)
    gains = np.exp(rng.uniform(-0.4, 0.3) + rng.normal(0, 0.07, (3, 1)))
    return cv2.transform(picture, gains * matrix)


def _tone(picture: Picture, rng: Generator) -> Picture:
    curve = np.linspace(0, 1, 256) ** np.exp(rng.uniform(-0.4, 0.4))
    black = rng.uniform(-12, 16)
    return cv2.LUT(picture, (black + curve * (255 - black)).clip(0, 255).astype(np.uint8))


def _focus(picture: Picture, rng: Generator) -> Picture:
    """Blur, or the sharpening that many towers apply."""
    blurred = cv2.GaussianBlur(picture, (7, 7), rng.uniform(0.5, 1.6))
    sharpening = -1 if rng.random() < 0.5 else rng.uniform(0.4, 1.6)
    return cv2.addWeighted(picture, 1 + sharpening, blurred, -sharpening, 0)


def _motion(picture: Picture, rng: Generator) -> Picture:
    x, y = rng.integers(0, 7, 2).tolist()
    streak = cv2.line(np.zeros((7, 7), np.float32), (x, y), (6 - x, 6 - y), (1,))
    return cv2.filter2D(picture, -1, streak / streak.sum())


def add_noise(picture: Picture, rng: Generator) -> Picture:
    noise = rng.standard_normal(picture.shape, np.float32) * rng.uniform(1, 7)
    return cv2.add(picture, noise, dtype=cv2.CV_8U)


def _compress(picture: Picture, rng: Generator) -> Picture:
    _, data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 85))])
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))


def _caption(picture: Picture, rng: Generator) -> Picture:
    """Burnt-in text and status bars, which look much like a printed shaft."""
    size, picture = len(picture), picture.copy()
    x, y = int(rng.integers(0, size * 3 // 4)), int(size * rng.choice([0.03, 0.07, 0.9, 0.94]))
    if rng.random() < 0.6:
        bar = rng.integers(0, 90) + rng.integers(0, 60, 3) * (rng.random() < 0.5)
        picture[y - size // 40 : y + size // 20, x : x + int(rng.integers(size // 6, size))] = bar
    text = "".join(map(chr, rng.integers(48, 91, rng.integers(4, 16))))
    ink = rng.integers(170, 256, 3).tolist()
    return cv2.putText(picture, text, (x, y + size // 32), 0, size / 900, ink, 1, cv2.LINE_AA)


_STEPS = [
    (0.12, _blood),
    (0.3, _shadow),
    (0.2, _veil),
    (0.2, _smoke),
    (0.1, _glare),
    (0.85, _colour),
    (0.7, _tone),
    (0.06, _dim),
    (0.4, _focus),
    (0.1, _motion),
    (0.08, add_noise),
    (0.15, _compress),
    (0.05, _caption),
]
