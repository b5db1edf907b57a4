"""A laparoscopic or robotic instrument in 3D: a round shaft, perhaps a wrist, perhaps jaws."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.synth.camera import Camera, unit
from rtseg.synth.rods import Rod
from rtseg.synth.sample import TrueTool
from rtseg.views.field import Field

SHAFT_MM = 200.0


@dataclass(frozen=True, eq=False)
class Instrument:
    """Millimetres and radians, in camera coordinates."""

    port: Floats  # the point, out of view, about which the shaft pivots
    joint: Floats  # the shaft's far end
    radius: float = 2.5
    link: float = 0.0  # the length of the segment after the wrist; 0 for no wrist
    bend: float = 0.0  # at the wrist
    jaw: float = 0.0  # the jaws' length; 0 for a blunt end
    opening: float = 0.0  # between the jaws
    roll: float = 0.0  # about the shaft; at 0 the wrist and the jaws move across the picture

    def segments(self) -> list[Rod]:
        axis = unit(self.joint - self.port)
        rods = [Rod("shaft", self.joint - SHAFT_MM * axis, axis, SHAFT_MM, self.radius)]
        if self.link:
            bent = self._turned(axis, self.bend)
            rods.append(Rod("link", self.joint, bent, self.link, 0.9 * self.radius))
        return rods

    def jaws(self) -> list[Rod]:
        if not self.jaw:
            return []
        last = self.segments()[-1]
        turns = (-self.opening / 2, self.opening / 2)
        return [
            Rod(
                "jaw",
                last.end + side * 0.3 * last.radius * self._turned(last.axis, math.pi / 2),
                self._turned(last.axis, turn),
                self.jaw,
                0.62 * last.radius,
                taper=0.5,
            )
            for side, turn in zip((-1, 1), turns, strict=True)
        ]

    def rods(self) -> list[Rod]:
        return self.segments() + self.jaws()

    def truth(self, camera: Camera, mask: Mask) -> TrueTool:
        last = self.segments()[-1]
        ends = self.jaws() or [last]
        tip = np.mean([rod.end + rod.axis * rod.radius * (1 - rod.taper) for rod in ends], 0)
        direction = unit(camera.project(last.end + last.axis) - camera.project(last.end))
        return TrueTool(camera.matrix @ last.axis, camera.project(tip), direction, last.axis, mask)

    def _turned(self, axis: Floats, angle: float) -> Floats:
        across = unit(np.cross(axis, self.joint))
        sideways = math.cos(self.roll) * across + math.sin(self.roll) * np.cross(axis, across)
        return np.asarray(math.cos(angle) * axis + math.sin(angle) * sideways)


def random_instrument(
    rng: np.random.Generator,
    camera: Camera,
    field: Field,
    entry_angle: float,
    target: Floats,
    wrist: bool = False,
) -> Instrument:
    """An instrument that comes into `field` from `entry_angle` and reaches the pixel `target`."""
    radius = float(rng.choice([2.5, 2.5, 4.0, 5.0]))
    depth = radius * rng.uniform(7, 20)  # so the shaft ends 5 to 14% of the picture wide
    heading = np.array([math.cos(entry_angle), math.sin(entry_angle)])
    entry = camera.lift(_edge(field, target, heading), depth * rng.uniform(0.4, 0.95))
    end = camera.lift(target, depth)
    link = radius * rng.uniform(5, 8) if wrist else 0.0
    link = min(link, 0.5 * float(np.linalg.norm(end - entry)))
    return Instrument(
        port=entry + 0.5 * (entry - end),
        joint=end - link * unit(end - entry),
        radius=radius,
        link=link,
        bend=rng.uniform(-0.7, 0.7),
        jaw=radius * rng.uniform(3, 6) if rng.random() < 0.8 else 0.0,
        opening=max(rng.uniform(-0.4, 0.9), 0.0),
        roll=rng.uniform(-1.2, 1.2),
    )


def _edge(field: Field, start: Floats, heading: Floats) -> Floats:
    """Where a walk from `start` leaves the field."""
    walk = start + np.arange(field.box.width + field.box.height)[:, None] * heading
    return np.asarray(walk[field.contains(*walk.T).argmin()])


@dataclass(frozen=True, eq=False)
class Motion:
    """A movement that starts at rest and repeats: a sway about the port, a roll, a grasp."""

    rest: Instrument
    harmonics: Floats  # complex, (3, 6): of the joint's x, y and z, the roll, bend and opening

    @classmethod
    def random(cls, rng: np.random.Generator, rest: Instrument) -> Motion:
        sway = 0.07 * rest.joint[2]
        sizes = np.outer([1, 0.5, 0.2], [sway, sway, sway, 0.4, 0.15, 0.25])
        return cls(rest, sizes * np.exp(2j * np.pi * rng.random(sizes.shape)))

    def at(self, cycles: float) -> Instrument:
        waves = np.exp(2j * np.pi * cycles * np.arange(1, len(self.harmonics) + 1))
        *shift, roll, bend, opening = ((waves - 1) @ self.harmonics).real.tolist()
        return replace(
            self.rest,
            joint=self.rest.joint + shift,
            roll=self.rest.roll + roll,
            bend=self.rest.bend + bend,
            opening=max(self.rest.opening + opening, 0.0),
        )
