"""What a mask's grey levels tell of how it was drawn and saved."""

import cv2
import numpy as np

from rtseg.arrays import Floats

LIFTED_BLACK = 24  # the most that video's range and compression make of zero
_NEAR_BLACK, _MIDDLE, _NEAR_WHITE = np.s_[1 : LIFTED_BLACK + 1], np.s_[64:192], np.s_[231:]
_FEWEST_STRAYS = 8  # fewer may be thin classes
_RIPPLES_PER_EDGE_PIXEL = 0.15  # brushes leave about 0.05, and mild WebP 0.3


class Levels:
    """A class fills patches. Soft edges and compression leave strays, in lines and specks."""

    def __init__(self, mask: Floats) -> None:
        self._levels = mask.clip(0, 255).astype(np.uint8)
        self.areas = self._histogram(None)
        uneven = self._histogram(self._filtered(cv2.MORPH_GRADIENT, 3))
        self._patchiness = self.areas - 2 * uneven
        self._is_stray = (self._patchiness <= 0) & (self.areas > 0)

    def classes(self, least_area: float) -> Floats:
        return np.flatnonzero(self._patchiness > least_area)

    def is_soft(self) -> bool:
        return bool(self._is_stray.sum() > _FEWEST_STRAYS)

    def rings(self) -> bool:
        """A soft brush climbs steadily from black to white, but compression ripples at both."""
        peaks, dips = (
            self._histogram(self._filtered(hat, 5)) * self._is_stray
            for hat in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
        )
        ripples = peaks[_NEAR_BLACK].sum() + dips[_NEAR_WHITE].sum()
        edge = (self.areas * self._is_stray)[_MIDDLE].sum()
        return bool(ripples > _RIPPLES_PER_EDGE_PIXEL * edge)

    def _filtered(self, operation: int, side: int) -> Floats:
        return cv2.morphologyEx(self._levels, operation, np.ones((side, side), np.uint8))

    def _histogram(self, where: Floats | None) -> Floats:
        return cv2.calcHist([self._levels], [0], where, [256], [0, 256]).ravel()
