"""The mix of synthetic masks that the conic network learns from."""

import cmath
from dataclasses import replace

import cv2
import numpy as np

from rtseg.arrays import Mask
from rtseg.synth.published import PublishedSet, published_sample
from rtseg.synth.sample import Sample
from rtseg.synth.silhouettes import SceneOptions, perspective_sample
from rtseg.tools.plane import as_pairs

SHARES: dict[PublishedSet | None, float] = {
    "unjointed": 0.03,
    "occluded": 0.3,
    "jointed": 0.12,
    None: 0.55,
}


def random_scene(rng: np.random.Generator, blobs: bool = True) -> Sample:
    if name := list(SHARES)[rng.choice(len(SHARES), p=list(SHARES.values()))]:
        return published_sample("unjointed" if name == "occluded" and not blobs else name, rng)
    options = SceneOptions(
        tools=1 + int(rng.random() < 0.15),
        wrist_share=0.15,
        roughness_px=max(rng.uniform(-0.6, 1.3), 0.0),
        occluders=int(rng.choice([0, 0, 0, 0, 1, 2])) if blobs else 0,
    )
    sample = perspective_sample(rng, options)
    if rng.random() < 0.3:
        sample = _with_odd_end(sample, rng)
    if rng.random() < 0.12:
        sample = _with_false_lump(sample, rng)
    if rng.random() < 0.35:
        sample = _reframed(sample, rng)
    if rng.random() < 0.25:
        sample = _thinned(sample, rng)
    return sample


def _with_odd_end(sample: Sample, rng: np.random.Generator) -> Sample:
    """Real tools end in hooks, cones, blades and wide heads, and none of them is a segment."""
    mask = sample.mask.astype(np.uint8)
    tool = sample.tools[0]
    way = complex(*tool.direction)
    depth = cv2.distanceTransform(tool.mask.astype(np.uint8), cv2.DIST_L2, 3)
    walk = tool.tip - np.arange(50)[:, None] * tool.direction
    radii = depth[tuple(walk.clip(0, len(mask) - 1).astype(int).T[::-1])]
    radius = max(float(radii.max()), 3.0)
    place = complex(*walk[np.argmax(radii >= 0.8 * radii.max())])
    half_width = radius * rng.uniform(0.3, 1.25)
    for turn in (0.08, 0.5)[: rng.integers(1, 3)]:
        way *= cmath.exp(1j * rng.normal(0, turn))
        end, end_half_width = (
            place + way * radius * rng.uniform(1.5, 7),
            half_width * rng.uniform(0.2, 1),
        )
        near, far = 1j * way * half_width, 1j * way * end_half_width
        quadrilateral = as_pairs(np.array([place - near, place + near, end + far, end - far]))
        cv2.fillConvexPoly(mask, (16 * quadrilateral).astype(np.int32), 1, shift=4)
        place, half_width, radius = end, end_half_width, radius / 2.5
    return replace(sample, mask=(mask > 0) & sample.visible)


def _with_false_lump(sample: Sample, rng: np.random.Generator) -> Sample:
    """A segmenter may take tissue that touches a tool for more tool."""
    if not sample.mask.any():
        return sample
    y, x = divmod(rng.choice(np.flatnonzero(sample.mask)), sample.mask.shape[1])
    lump = rng.normal((x, y), 6).tolist(), rng.uniform(12, 50, 2).tolist(), rng.uniform(0, 180)
    mask = cv2.ellipse(sample.mask.astype(np.uint8), lump, 1, cv2.FILLED)
    return replace(sample, mask=(mask > 0) & sample.visible)


def _reframed(sample: Sample, rng: np.random.Generator) -> Sample:
    """Zoom in on the first tool, so that it is near, or slide it out, perhaps up to its jaws."""
    tool = sample.tools[0]
    tip = tool.tip.clip(0, len(tool.mask) - 1)
    rows, columns = np.nonzero(tool.mask)
    length = np.hypot(columns - tip[0], rows - tip[1]).max(initial=0)
    zoom, back = (
        (1.0, rng.uniform(0.3, 0.85))
        if rng.random() < 0.5
        else (rng.uniform(1.2, 3), rng.uniform(-0.15, 0.2))
    )
    warp = np.diag([zoom, zoom, 1.0])
    warp[:2, 2] = np.round(tip * (1 - zoom) - tool.direction * length * back)

    def moved(mask: Mask) -> Mask:
        smooth = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 0.01 + 0.5 * (zoom - 1))
        return np.asarray(
            (cv2.warpAffine(smooth, warp[:2], mask.shape[::-1]) > 0.5) & sample.visible
        )

    tool = replace(tool, vanishing_point=warp @ tool.vanishing_point, mask=moved(tool.mask))
    return replace(sample, mask=moved(sample.mask), tools=(tool,))


def _thinned(sample: Sample, rng: np.random.Generator) -> Sample:
    """Predicted masks have round corners, and lose whatever is thin."""
    soft = cv2.GaussianBlur(sample.mask.astype(np.float32), (0, 0), rng.uniform(1, 2.5))
    return replace(sample, mask=(soft > 0.5) & sample.visible)
