"""Plane geometry on complex numbers, x + iy: scalars stay in fast plain Python."""

import cv2
import numpy as np

from rtseg.arrays import Floats
from rtseg.tools.tool import Point


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1 + 0j


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


def as_point(place: complex) -> Point:
    return place.real, place.imag


def as_pairs(places: Floats) -> Floats:
    """Complex places as OpenCV takes them: float32, (count, 2)."""
    return places.astype(np.complex64).view(np.float32).reshape(-1, 2)


def as_places(pairs: Floats) -> Floats:
    """The inverse of `as_pairs`."""
    return pairs.view(np.complex64).ravel()


def corners(places: Floats, tolerance: float) -> Floats:
    """The corners of a closed polygon that follows `places`."""
    return as_places(cv2.approxPolyDP(as_pairs(places), tolerance, True))


def area_of(polygon: Floats) -> float:
    return cv2.contourArea(as_pairs(polygon))
