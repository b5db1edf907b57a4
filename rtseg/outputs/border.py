"""Black out the border, where towers burn in patients' names."""

from functools import lru_cache

import cv2
import numpy as np

from rtseg.arrays import Picture
from rtseg.result import Result
from rtseg.views.field import Field


def black_out_border(picture: Picture, result: Result) -> None:
    """In place, on an RGB picture of the whole frame at any scale."""
    frame, (height, width) = result.source, picture.shape[:2]
    if frame.has_signal and not result.field.is_guess:
        picture &= _stencil(result.field, (frame.width, frame.height), (width, height))
    else:  # a frozen or unlit picture shows no field of view, but keeps its text
        picture[:] = 0


@lru_cache(maxsize=1)
def _stencil(field: Field, frame_size: tuple[int, int], size: tuple[int, int]) -> Picture:
    """255 in each channel inside the field of view, and 0 outside."""
    visible = field.visible(*frame_size).view(np.uint8) * np.uint8(255)
    return cv2.merge([cv2.resize(visible, size, interpolation=cv2.INTER_NEAREST)] * 3)
