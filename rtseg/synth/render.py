"""Shaded pictures of 3D instruments over tissue, as an endoscope would see them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from rtseg.arrays import Floats, Picture
from rtseg.synth.camera import Camera
from rtseg.synth.instrument import Instrument, Motion
from rtseg.synth.noise import blur, smooth_noise
from rtseg.synth.sample import Sample
from rtseg.synth.shading import Finish, ToolLayer
from rtseg.synth.silhouettes import (
    SceneOptions,
    nearest_instrument,
    random_field,
    random_instruments,
    sample_of,
)
from rtseg.synth.tissue import Tissue, random_tissue
from rtseg.views.field import Field

SHADE_REDDENS = np.array([0.85, 1.15, 1.2], np.float32)  # red light travels further in tissue


@dataclass(frozen=True, eq=False)
class Scene:
    """Everything in it moves in one cycle, so a clip of one cycle loops."""

    camera: Camera
    field: Field
    tissue: Tissue
    breath: Floats  # how far each pixel's tissue moves, in pixels: (height, width, 2)
    motions: list[Motion]
    finishes: list[Finish]
    exposure: Floats  # a gain for each of red, green and blue

    def render(self, cycles: float = 0.0) -> tuple[Picture, Sample]:
        instruments = [motion.at(cycles) for motion in self.motions]
        owners = nearest_instrument(instruments, self.camera)
        sample = sample_of(instruments, owners, self.camera, self.field)
        light = self._with_tools(self._lit_tissue(cycles), instruments, owners > 0)
        return self._developed(light, sample), sample

    def _lit_tissue(self, cycles: float) -> Floats:
        angle = 2 * math.pi * cycles
        sway = np.array([math.sin(angle), 0.6 * math.cos(angle)], np.float32)
        y, x = np.indices(self.breath.shape[:2], np.float32)
        shift = self.breath * math.sin(2 * angle) + 0.008 * self.camera.width * sway
        colour, slope, ripple = (
            cv2.remap(
                each,
                x + shift[..., 0],
                y + shift[..., 1],
                cv2.INTER_LINEAR,
                None,
                cv2.BORDER_REFLECT,
            )
            for each in (self.tissue.colour, self.tissue.slope, self.tissue.ripple)
        )
        # The light is at the lens, so a surface shines where it faces the camera.
        rays = self.camera.rays.transpose(1, 2, 0)
        tilt = slope - 1.1 * rays[..., :2] + 0.06 * sway
        facing = 1 / np.sqrt(1 + _squared_length(tilt + 0.25 * ripple))
        sheen = np.exp(-14 * _squared_length(tilt + 0.3 * ripple))
        glints = 6 * np.exp(-900 * _squared_length(tilt + ripple))
        return np.asarray(colour * facing ** (1.5 * SHADE_REDDENS) + 0.05 * sheen + glints)

    def _with_tools(self, tissue: Floats, instruments: list[Instrument], mask: Floats) -> Floats:
        width = self.camera.width
        tools = ToolLayer(self.camera, blur(tissue, 0.03 * width))
        for instrument, finish in zip(instruments, self.finishes, strict=True):
            tools.add(instrument, finish)
        cover = mask.astype(np.float32)
        beside = np.array([[1, 0, 0.006 * width], [0, 1, 0.02 * width]])
        shadow = blur(cv2.warpAffine(cover, beside, cover.shape[::-1]), 0.011 * width)
        shaded = tissue * (1 - 0.55 * shadow[..., None]) ** SHADE_REDDENS
        return np.where(mask[..., None], tools.colour, shaded)

    def _developed(self, light: Floats, sample: Sample) -> Picture:
        """The lamp's falloff, the lens's softness and glare, and the sensor's curve."""
        width = self.camera.width
        light = light * self.camera.rays[2, ..., None] ** 4 * self.exposure
        light = blur(light, max(0.0006 * width, 0.5)) + 0.05 * blur(light, 0.008 * width)
        aperture = blur(sample.visible.astype(np.float32), max(0.0012 * width, 0.5))
        shown = (1 - np.exp(-light)) ** 0.56 * aperture[..., None]
        return np.asarray(cv2.convertScaleAbs(shown, alpha=255))


def _squared_length(vectors: Floats) -> Floats:
    return np.asarray(vectors[..., :1] ** 2 + vectors[..., 1:] ** 2)


def random_scene(rng: np.random.Generator, camera: Camera) -> Scene:
    """Up to three instruments of any kind, in any field of view and light."""
    count = int(rng.choice(4, p=[0.1, 0.3, 0.5, 0.1]))
    options = SceneOptions(count, 0.25, crossing=count > 1 and rng.random() < 0.15, camera=camera)
    field = random_field(rng, camera)
    instruments = random_instruments(rng, field, options) if count else []
    finishes = [Finish.random(rng, steel=rng.random() < 0.35) for _ in instruments]
    exposure = rng.uniform(1.0, 2.6) * rng.uniform(0.88, 1.12, 3)
    return _scene(rng, camera, field, instruments, finishes, exposure)


def two_handed_scene(rng: np.random.Generator, camera: Camera) -> Scene:
    """A dark grasper from the left and a steel one from the right, at work in a cropped disc."""
    field = camera.disc(0.43 * camera.width)

    def at(x: float, y: float, depth_mm: float) -> Floats:
        return camera.lift(camera.centre + camera.width * np.array([x, y]), depth_mm)

    instruments = [
        Instrument(at(-0.85, 0.58, 12.5), at(-0.16, 0.08, 39), jaw=13, opening=0.4, roll=0.2),
        Instrument(at(0.9, 0.42, 13.5), at(0.18, 0.05, 40), jaw=13, opening=0.4, roll=-0.3),
    ]
    finishes = [Finish.random(rng, steel) for steel in (False, True)]
    return _scene(rng, camera, field, instruments, finishes, np.full(3, 2.0))


def _scene(
    rng: np.random.Generator,
    camera: Camera,
    field: Field,
    instruments: list[Instrument],
    finishes: list[Finish],
    exposure: Floats,
) -> Scene:
    width, height = camera.width, camera.height
    tissue = random_tissue(rng, width, height)
    breath = 0.004 * width * smooth_noise(rng, (height, width, 2), width / 3)
    motions = [Motion.random(rng, instrument) for instrument in instruments]
    return Scene(camera, field, tissue, breath, motions, finishes, exposure.astype(np.float32))
