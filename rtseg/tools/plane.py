"""Plane geometry on complex numbers, x + iy: scalars stay in fast plain Python."""

from rtseg.tools.tool import Point


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1 + 0j


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def as_point(place: complex) -> Point:
    return place.real, place.imag
