"""The 3x4 affine matrices between 8-bit YUV and RGB, as `cv2.transform` takes them."""

from functools import cache

import numpy as np

from rtseg.arrays import Floats

# FFmpeg's AVColorSpace and AVColorRange values.
BT709, BT601, BT2020 = 1, 6, 9
LIMITED_RANGE, FULL_RANGE = 1, 2

_RED_AND_BLUE_WEIGHTS = {
    BT709: (0.2126, 0.0722),
    5: (0.299, 0.114),  # BT.601's 625-line name
    BT601: (0.299, 0.114),
    7: (0.212, 0.087),  # SMPTE 240M
    BT2020: (0.2627, 0.0593),
}

GBR_TO_RGB = np.eye(4, dtype=np.float32)[[2, 0, 1]]


def colour_space(tag: int, width: int, height: int) -> int:
    """A video's own tag, or else what players assume: BT.709 above standard definition."""
    if tag in _RED_AND_BLUE_WEIGHTS:
        return tag
    return BT709 if width >= 1280 or height > 576 else BT601


@cache
def rgb_to_yuv(space: int, full_range: bool) -> Floats:
    red, blue = _RED_AND_BLUE_WEIGHTS[space]
    luma = np.array([red, 1 - red - blue, blue])
    chroma = (np.array([[0, 0, 1], [1, 0, 0]]) - luma) / [[2 - 2 * blue], [2 - 2 * red]]
    black, luma_span, chroma_span = (0, 255, 255) if full_range else (16, 219, 224)
    linear = np.vstack([luma * luma_span, chroma * chroma_span]) / 255
    return np.column_stack([linear, [black, 128, 128]]).astype(np.float32)


@cache
def yuv_to_rgb(space: int, full_range: bool) -> Floats:
    forward = np.vstack([rgb_to_yuv(space, full_range), [0, 0, 0, 1]])
    return np.linalg.inv(forward)[:3].astype(np.float32)
