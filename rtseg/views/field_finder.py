"""Settle on a field of view from what frames show, and follow it through a video."""

from collections.abc import Sequence

import numpy as np

from rtseg.video.frame import Frame
from rtseg.views.field import Box, Field
from rtseg.views.sighting import Sighting, look

CHECK_EVERY = 8  # frames between looks while the field is steady
CONFIRMATIONS = 3  # looks in a row that must agree on a new field
SAME_WITHIN = 0.012  # of the frame's longer side


def find_field(frame: Frame) -> Field:
    """The field of view of one picture; the whole picture where it shows no border."""
    return FieldFollower()(frame)


class FieldFollower:
    """A field that holds still through dark frames and glare, and moves when the scope zooms."""

    def __init__(self) -> None:
        self._field = Field.whole(0, 0)
        self._frame_size = (0, 0)
        self._proposal = self._field
        self._votes = 0
        self._frames_to_wait = 0

    def __call__(self, frame: Frame) -> Field:
        if not frame.continues or self._frame_size != (frame.width, frame.height):
            self._frame_size = (frame.width, frame.height)
            self._field = Field(Box(0, 0, *self._frame_size), is_guess=True)
        self._frames_to_wait -= 1
        if self._field.is_guess or self._frames_to_wait <= 0:
            self._weigh(look(frame))
            self._frames_to_wait = 1 if self._votes else CHECK_EVERY
        return self._field

    def _weigh(self, sighting: Sighting | None) -> None:
        if sighting is None:
            self._votes = 0
        elif self._field.is_guess:
            self._field, self._votes = sighting.field, 0
        elif not self._disagrees(sighting):
            self._votes = 0
        else:
            agrees = self._votes and self._alike(sighting.field, self._proposal, leeway=3)
            self._votes = self._votes + 1 if agrees else 1
            self._proposal = sighting.field
            if self._votes >= CONFIRMATIONS:
                self._field, self._votes = sighting.field, 0

    def _disagrees(self, sighting: Sighting) -> bool:
        seen, held = sighting.field, self._field
        if self._alike(seen, held):
            return False
        if seen.circle and held.circle:
            found_more = not self._near(seen.circle, held.circle)
        else:
            found_more = seen.circle is not None or seen.box.area < held.box.area
        # A shadow on the rim hides the border; only light outside the field proves it gone.
        return found_more or sighting.spills_from(held)

    def _alike(self, one: Field, other: Field, leeway: float = 1) -> bool:
        first, second = ([*field.box, *(field.circle or ())] for field in (one, other))
        return len(first) == len(second) and self._near(first, second, leeway)

    def _near(self, one: Sequence[float], other: Sequence[float], leeway: float = 1) -> bool:
        moved = np.abs(np.subtract(one, other)).max()
        return bool(moved <= leeway * SAME_WITHIN * max(self._frame_size))
