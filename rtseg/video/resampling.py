"""Crop and resize without aliasing, several times faster than `cv2.INTER_AREA`."""

import cv2
import numpy as np

from rtseg.arrays import Picture

Edges = tuple[float, float, float, float]  # left, top, right, bottom; pixel (0, 0) spans 0 to 1

_SUPERSAMPLE_ABOVE = 1.5  # below this ratio, bilinear sampling is already close to an area mean


def resample(
    pixels: Picture, edges: Edges, width: int, height: int, *, supersample: bool = True
) -> Picture:
    """Resize the part of `pixels` within `edges`, which need not fall between pixels.

    Only halving is fast in OpenCV's area filter. So this halves until bilinear sampling skips no
    pixel, samples at twice the wanted size, and halves once more.
    """
    left, top, right, bottom = edges
    ratio = max((right - left) / width, (bottom - top) / height)
    if supersample and ratio > _SUPERSAMPLE_ABOVE:
        return shrink(resample(pixels, edges, 2 * width, 2 * height, supersample=False), 2, 2)

    pixels = pixels[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))]
    corner = np.array([left % 1, top % 1])
    step = np.array([(right - left) / width, (bottom - top) / height])
    while step.max() > 2:
        factors = np.where(step > 2, 2, 1)
        pixels, corner, step = shrink(pixels, *factors), corner / factors, step / factors
    if not corner.any() and np.abs(step * (width, height) - pixels.shape[1::-1]).max() < 1e-6:
        return cv2.resize(pixels, (width, height))
    return cv2.warpAffine(
        pixels,
        np.column_stack([np.diag(step), corner + step / 2 - 0.5]),
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )


def shrink(pixels: Picture, across: int, down: int) -> Picture:
    """Average blocks of one or two pixels a side. An odd last row or column is left out."""
    height, width = pixels.shape[0] // down, pixels.shape[1] // across
    return cv2.resize(pixels[: height * down, : width * across], (width, height))
