"""Masks of 3D instruments in perspective, still or moving."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.synth.camera import Camera
from rtseg.synth.instrument import Instrument, Motion, random_instrument
from rtseg.synth.noise import smooth_noise
from rtseg.synth.sample import Sample
from rtseg.views.field import Field, visible_in_frame

MOTION_PERIOD_S = 6.0
LEAST_ANGLE_APART = 0.6  # between two tools' entries; closer ones would merge into one shaft


@dataclass(frozen=True)
class SceneOptions:
    tools: int = 1
    wrist_share: float = 0.0  # the chance that a tool has a wrist
    crossing: bool = False  # the tools pass over one point; otherwise they may touch by chance
    roughness_px: float = 0.0  # how far outlines wander, as predicted ones do
    occluders: int = 0  # lumps of tissue that lie over the tools
    camera: Camera = field(default_factory=Camera)


def perspective_sample(rng: np.random.Generator, options: SceneOptions | None = None) -> Sample:
    """Instruments that enter a disc, a cropped disc or a whole frame from any side."""
    return next(moving_samples(rng, options))


def moving_samples(
    rng: np.random.Generator, options: SceneOptions | None = None, rate: float = 30.0
) -> Iterator[Sample]:
    """One scene's frames, without end. The tools keep their order, and occluders stay still."""
    options = options or SceneOptions()
    camera = options.camera
    view = random_field(rng, camera)
    instruments = random_instruments(rng, view, options)
    owners = nearest_instrument(instruments, camera)
    uncovered = _uncovered(rng, owners * visible_in_frame(view, *owners.shape[::-1]), options)
    motions = [Motion.random(rng, instrument) for instrument in instruments]
    cycles = 0.0
    while True:
        seen = _roughened(rng, owners * uncovered, options.roughness_px)
        yield sample_of(instruments, seen, camera, view)
        cycles += 1 / (rate * MOTION_PERIOD_S)
        instruments = [motion.at(cycles) for motion in motions]
        owners = nearest_instrument(instruments, camera)


def random_field(rng: np.random.Generator, camera: Camera) -> Field:
    inscribed = min(camera.width, camera.height) / 2
    cropped = (inscribed + math.hypot(camera.width, camera.height) / 2) / 2
    fields = camera.disc(inscribed), camera.disc(cropped), Field.whole(camera.width, camera.height)
    return fields[rng.integers(len(fields))]


def random_instruments(
    rng: np.random.Generator, view: Field, options: SceneOptions
) -> list[Instrument]:
    camera, count = options.camera, options.tools
    half_size = np.array([view.box.width, view.box.height]) / 2
    # Crossing tools enter within a half turn, so that no two meet head on along one line.
    arc = math.pi if options.crossing else 2 * math.pi
    gaps = LEAST_ANGLE_APART + rng.dirichlet(np.ones(count)) * (arc - count * LEAST_ANGLE_APART)
    meeting = rng.uniform(-0.15, 0.15, 2)
    instruments = []
    for angle in rng.uniform(0, 2 * math.pi) + np.cumsum(gaps):
        heading = np.array([math.cos(angle), math.sin(angle)])
        if options.crossing:
            target = meeting * half_size - rng.uniform(0.2, 0.45) * heading * half_size.min()
        else:
            back = rng.uniform(-0.3, 0.25) if count == 1 else rng.uniform(0.15, 0.45)
            aside = rng.uniform(-0.4, 0.4) * np.array([-heading[1], heading[0]])
            target = (back * heading + aside) * half_size
        wrist = rng.random() < options.wrist_share
        instruments.append(
            random_instrument(rng, camera, view, angle, camera.centre + target, wrist)
        )
    return instruments


def nearest_instrument(instruments: Sequence[Instrument], camera: Camera) -> Floats:
    """For each pixel, the number of the instrument in front, from 1; 0 for none."""
    owners = np.zeros((camera.height, camera.width), np.uint8)
    nearest = np.full(owners.shape, np.inf, np.float32)
    for number, instrument in enumerate(instruments, 1):
        for rod in instrument.rods():
            window, mask, range_mm, _ = rod.cast(camera)
            in_front = mask & (range_mm < nearest[window])
            np.copyto(nearest[window], range_mm, where=in_front)
            owners[window][in_front] = number
    return owners


def sample_of(
    instruments: Sequence[Instrument], owners: Floats, camera: Camera, view: Field
) -> Sample:
    visible = visible_in_frame(view, camera.width, camera.height)
    owners = owners * visible
    tools = [each.truth(camera, owners == number) for number, each in enumerate(instruments, 1)]
    return Sample(owners > 0, tuple(tools), view, visible)


def _uncovered(rng: np.random.Generator, owners: Floats, options: SceneOptions) -> Floats:
    """1 where no occluder lies."""
    uncovered = np.ones_like(owners)
    for _ in range(options.occluders if owners.any() else 0):
        y, x = divmod(rng.choice(np.flatnonzero(owners)), options.camera.width)
        axes = rng.uniform([0.08, 0.04], [0.25, 0.09]) * options.camera.width
        cv2.ellipse(uncovered, ((float(x), float(y)), axes.tolist(), rng.uniform(0, 180)), 0, -1)
    return _roughened(rng, uncovered, 2.0) if options.occluders else uncovered


def _roughened(rng: np.random.Generator, labels: Floats, roughness_px: float) -> Floats:
    if not roughness_px:
        return labels
    cell_px = rng.uniform(8, 24)
    grid: Floats = np.indices(labels.shape, np.float32)
    y, x = grid
    for positions in (y, x):
        positions += roughness_px * smooth_noise(rng, labels.shape, cell_px)
    return cv2.remap(labels, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
