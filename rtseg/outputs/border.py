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
    if not frame.has_signal or result.field.is_guess:
        picture[:] = 0  # a frozen or unlit picture shows no field of view, but keeps its text
        return True
    whole = Field.whole(frame.width, frame.height)
    fields = [field for field in (result.field, *_closer_fields(result)) if field != whole]
    for field in fields:
        picture &= _stencil(field, (frame.width, frame.height), (width, height))
    return bool(fields)


def _closer_fields(result: Result) -> list[Field]:
    """After colour bars or a menu, the field that is held takes some frames to shrink."""
    held = result.field
    if held.circle or held.is_given or not (seen := look(result.source)):
        return []
    return [seen.field] if seen.field.circle or seen.field.box.area < 0.9 * held.box.area else []


@lru_cache(maxsize=2)
def _stencil(field: Field, frame_size: tuple[int, int], size: tuple[int, int]) -> Picture:
    """255 in each channel inside the field of view, and 0 outside."""
    visible = field.visible(*frame_size).view(np.uint8) * np.uint8(255)
    return cv2.merge([cv2.resize(visible, size, interpolation=cv2.INTER_NEAREST)] * 3)
