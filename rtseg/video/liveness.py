"""Tell a live picture from the frozen or blank one that a card sends when its input is gone."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from rtseg.arrays import Picture
from rtseg.video.frame import Frame
from rtseg.video.planes import Planes

PATIENCE_S = 0.7  # how long a source may be silent or frozen, with time left to say so within 1 s

_SAMPLE_ROWS = 128
_BLANK_SPAN = 8  # grey levels between the darkest and brightest sample of a blank picture
_CODEC_NOISE = 32  # grey levels by which an encoder may redraw a frozen picture
_EXACT_RUN_S = 0.2  # longer than a slow camera's frame, which a faster card repeats


def watched(frames: Iterator[Frame]) -> Iterator[Frame]:
    """Mark frames as having no signal while nothing moves and the picture repeats exactly.

    A still scene is live because its noise changes. Repeats need not be unbroken, because a
    compressed stream redraws even a frozen picture at each key frame.
    """
    reference = previous = np.empty(0, np.uint8)
    moved_s = changed_s = repeated_s = -math.inf
    for frame in frames:
        samples = _samples(frame)
        is_new = not frame.continues or samples.shape != reference.shape
        if is_new:
            repeated_s = -math.inf
        if is_new or _distance(samples, reference) > _CODEC_NOISE:
            reference, moved_s, changed_s = samples, frame.time_s, frame.time_s
        elif _distance(samples, previous) > 0 and np.ptp(samples, (0, 1)).max() > _BLANK_SPAN:
            changed_s = frame.time_s
        elif frame.time_s - changed_s >= _EXACT_RUN_S:
            repeated_s = frame.time_s
        previous = samples
        if frame.time_s - moved_s >= PATIENCE_S > frame.time_s - repeated_s:
            frame.has_signal = False
        yield frame


def _samples(frame: Frame) -> Picture:
    """Single pixels on a grid: averaging would hide the noise."""
    pixels = frame.picture.channels[0] if isinstance(frame.picture, Planes) else frame.picture
    step = max(1, len(pixels) // _SAMPLE_ROWS)
    return pixels[::step, ::step].copy()


def _distance(first: Picture, second: Picture) -> float:
    return cv2.norm(first, second, cv2.NORM_INF)
