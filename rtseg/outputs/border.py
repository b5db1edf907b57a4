"""Black out the border, where towers burn in patients' names."""

from functools import lru_cache

import cv2
import numpy as np

from rtseg.arrays import Picture
from rtseg.result import Result
from rtseg.views.field import Field
from rtseg.views.sighting import look


def black_out_border(picture: Picture, result: Result) -> bool:
    """In place, on an RGB picture of the whole frame at any scale. False if it has no border."""
    frame, (height, width) = result.source, picture.shape[:2]
    whole = Field.whole(frame.width, frame.height)
    field = result.field if frame.has_signal and not result.field.is_guess else None
    if field == whole:  # as after colour bars: the field takes some frames to shrink
        field = sighting.field if (sighting := look(frame)) else None
    if field:
        picture &= _stencil(field, (frame.width, frame.height), (width, height))
    else:  # a frozen or unlit picture shows no field of view, but keeps its text
        picture[:] = 0
    return field != whole


@lru_cache(maxsize=1)
def _stencil(field: Field, frame_size: tuple[int, int], size: tuple[int, int]) -> Picture:
    """255 in each channel inside the field of view, and 0 outside."""
    visible = field.visible(*frame_size).view(np.uint8) * np.uint8(255)
    return cv2.merge([cv2.resize(visible, size, interpolation=cv2.INTER_NEAREST)] * 3)
