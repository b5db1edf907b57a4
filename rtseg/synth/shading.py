"""How instruments look under a light that sits beside the lens."""

from dataclasses import dataclass

import numpy as np

from rtseg.arrays import Floats
from rtseg.synth.camera import Camera, unit
from rtseg.synth.instrument import Instrument
from rtseg.synth.noise import fractal_noise
from rtseg.synth.rods import Rod

STEEL = np.array([0.2, 0.2, 0.21], np.float32)
WEAR_TEXELS = 256


@dataclass(frozen=True, eq=False)
class Finish:
    """An instrument's surface. Jaws, wrists and the shaft's collar are always steel."""

    sheath: Floats | None  # the insulation's linear RGB; None for a bare steel shaft
    collar_radii: float  # the length of the bare end of the shaft
    gloss: float  # how narrow the highlight along the shaft is
    wear: Floats  # smears and scratches, wrapped round each part

    @classmethod
    def random(cls, rng: np.random.Generator, steel: bool) -> Finish:
        sheath = rng.uniform(0.012, 0.04) * rng.uniform(0.9, 1.1, 3) * (0.95, 1, 1.08)
        wear = fractal_noise(rng, (WEAR_TEXELS, WEAR_TEXELS), 24)
        return cls(None if steel else sheath, rng.uniform(1.5, 3.5), rng.uniform(10, 30), wear)


class ToolLayer:
    """The instruments' colour, painted rod by rod, with the nearest in front."""

    def __init__(self, camera: Camera, surroundings: Floats) -> None:
        self.camera = camera
        self.surroundings = surroundings  # the blurred tissue, which steel reflects
        self.colour = np.zeros_like(surroundings)
        self.range_mm = np.full(surroundings.shape[:2], np.inf, np.float32)

    def add(self, instrument: Instrument, finish: Finish) -> None:
        for rod in instrument.rods():
            window, mask, closest_mm, inside_mm2 = rod.cast(self.camera)
            rays = self.camera.rays[:, window[0], window[1]][:, mask].T
            range_mm = _surface_range(rod, rays, closest_mm[mask], inside_mm2[mask])
            in_front = range_mm < self.range_mm[window][mask]
            mask[mask] = in_front
            rays, range_mm = rays[in_front], range_mm[in_front]
            self.range_mm[window][mask] = range_mm
            reflected = self.surroundings[window][mask]
            colour = _shade(rod, finish, instrument.roll, rays, range_mm, reflected)
            nearness = 12 * instrument.radius / range_mm
            self.colour[window][mask] = colour * nearness.clip(0.6, 1.4)[:, None]


def _surface_range(rod: Rod, rays: Floats, closest_mm: Floats, inside_mm2: Floats) -> Floats:
    """Step back from the closest approach to the surface, then refine for the slant."""
    range_mm = closest_mm - np.sqrt(inside_mm2)
    for _ in range(3):
        along, outward = _from_axis(rod, rays * range_mm[:, None])
        distance = np.linalg.norm(outward, axis=1)
        facing = (-(outward * rays).sum(1) / distance).clip(0.3)
        range_mm = range_mm + (distance - rod.radius_at(along)) / facing
    return np.asarray(range_mm)


def _from_axis(rod: Rod, points: Floats) -> tuple[Floats, Floats]:
    """How far along the axis each point lies, and its offset from there."""
    offsets = points - rod.start
    along = (offsets @ rod.axis).clip(0, rod.length)
    return along, offsets - along[:, None] * rod.axis


def _shade(
    rod: Rod, finish: Finish, roll: float, rays: Floats, range_mm: Floats, reflected: Floats
) -> Floats:
    along, outward = _from_axis(rod, rays * range_mm[:, None])
    normals = unit(outward)
    facing = (-(normals * rays).sum(1)).clip(0, 1)[:, None]
    across = (normals @ unit(np.cross(rod.axis, rod.end))).clip(-1, 1)  # -1 to 1, side to side
    around, from_end = np.arcsin(across) + roll, (rod.length - along) / rod.radius
    wear = _wear(finish, from_end, around)
    streak = np.exp(-finish.gloss * (across - 0.15 + 0.025 * wear) ** 2)[:, None]
    streak *= (1 + 0.22 * wear[:, None]).clip(0) * facing**2
    rim = reflected * (1 - facing) ** 2

    bands = 1 + 0.5 * np.sin(5.5 * across + 2 * roll + 0.25 * wear)[:, None]
    steel = STEEL * bands * (0.1 + facing**3) + 0.5 * rim + 0.08 * reflected + 3 * streak**2
    steel *= _machining(rod, finish, from_end, around)[:, None]
    if rod.part != "shaft" or finish.sheath is None:
        return np.asarray(steel)
    sheath = finish.sheath * (0.3 + facing) + 0.05 * rim + 0.1 * streak + 0.5 * streak**5
    return np.asarray(np.where((from_end < finish.collar_radii)[:, None], steel, sheath))


def _wear(finish: Finish, from_end: Floats, around: Floats) -> Floats:
    texels = (np.stack([from_end * 20, around * 80]) + WEAR_TEXELS).astype(int)
    rows, columns = np.abs(texels % (2 * WEAR_TEXELS - 2) - WEAR_TEXELS + 1)  # mirrored tiles
    return np.asarray(finish.wear[rows, columns])


def _machining(rod: Rod, finish: Finish, from_end: Floats, around: Floats) -> Floats:
    """Brightness: teeth and a slot on a jaw; a groove, a slit and a pivot pin elsewhere."""

    def line(distance: Floats, width: float) -> Floats:
        return np.asarray(np.exp(-((distance / width) ** 4)))

    if rod.part == "jaw":
        teeth = (0.5 + 0.5 * np.sin(11 * from_end)) * line(np.cos(around), 0.75)
        slot = line(np.sin(around), 0.28) * line(from_end - 2.4, 1.5)
        return np.asarray((1 - 0.65 * teeth) * (1 - 0.85 * slot))
    from_pin = np.hypot(from_end - 0.55, np.sin(around))
    groove = line(from_end - finish.collar_radii + 0.2, 0.07)
    slit = line(np.cos(around), 0.25) * line(from_end, 1.3)
    pin = 1 - 0.8 * line(from_pin - 0.3, 0.06) + 0.8 * line(from_pin, 0.24)
    return np.asarray(pin * (1 - 0.85 * groove) * (1 - 0.8 * slit))
