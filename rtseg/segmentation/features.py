"""What the selectors see of a prediction."""

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.segmentation.model import CNN_SELECTOR_SIZE
from rtseg.segmentation.prediction import Prediction

SURE = 0.95
SPECK = 8  # pixels at half size; a few marked ones are no large share of anything
MISSED_SHARES = 2
SHAPE_FEATURES = (
    "components",
    "tool share",
    "area",
    "circularity",
    "major axis",
    "Euler number",
    "eccentricity",
    "perimeter",
    "solidity",
    "axis to centre",
)


def shape_features(mask: Mask) -> Floats:
    """The ten published features, all zero for an empty mask. All but the first two describe the
    largest 4-connected component. Lengths are shares of the side, so any size gives the same."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    if count == 1:
        return np.zeros(len(SHAPE_FEATURES), np.float32)
    side, largest = len(mask), 1 + int(stats[1:, cv2.CC_STAT_AREA].argmax())
    left, top, width, height, area = stats[largest]
    component = (labels[top : top + height, left : left + width] == largest).view(np.uint8)
    outlines, _ = cv2.findContours(component, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = max(outlines, key=cv2.contourArea)
    perimeter = max(cv2.arcLength(outer, closed=True), 1.0)

    moments = cv2.moments(component, binaryImage=True)
    spread = np.array([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    (minor, major), axes = np.linalg.eigh(spread / area + np.eye(2) / 12)
    centroid = np.array([left + moments["m10"] / area, top + moments["m01"] / area])
    values = [
        count - 1,
        np.count_nonzero(mask) / mask.size,
        area / mask.size,
        min(4 * np.pi * area / perimeter**2, 1.0),
        4 * np.sqrt(major) / side,
        2 - len(outlines),
        np.sqrt(1 - minor / major),
        perimeter / side,
        area / max(cv2.contourArea(cv2.convexHull(outer)), area),
        abs((centroid - (side - 1) / 2) @ axes[:, 0]) / side,
    ]
    return np.array(values, np.float32)


def published_features(prediction: Prediction) -> Floats:
    return np.concatenate([shape_features(p > 0.5) for p in (prediction.rect, prediction.polar)])


def mask_stack(prediction: Prediction) -> Floats:
    """The CNN selector's input: the rect, polar and back-transformed masks, (3, size, size)."""
    size = (CNN_SELECTOR_SIZE, CNN_SELECTOR_SIZE)
    masks = [p > 0.5 for p in (prediction.rect, prediction.unrolled, prediction.polar)]
    return np.stack(
        [cv2.resize(m.astype(np.float32), size, interpolation=cv2.INTER_AREA) for m in masks]
    )


def missed_shares(prediction: Prediction) -> Floats:
    """Of all that is marked, the share that rect is sure of and polar misses, and the reverse.

    A pathway overlooks a whole tool more often than it is sure of one that is not there.
    """
    rect, polar = prediction.rect[::2, ::2], prediction.polar[::2, ::2]
    marked = np.count_nonzero((rect > 0.5) | (polar > 0.5)) + SPECK
    missed = (rect > SURE) & (polar < 0.5), (polar > SURE) & (rect < 0.5)
    return np.array([np.count_nonzero(pixels) / marked for pixels in missed], np.float32)


def dispute_features(prediction: Prediction) -> Floats:
    """What `auto` sees in model folders from 0.1.0: how much each pathway marks alone, whether
    their mean sides with it, and how sure both are."""
    rect, polar = prediction.rect[::2, ::2].ravel(), prediction.polar[::2, ::2].ravel()
    touched = np.flatnonzero(rect + polar > 0.1)
    rect, polar = rect[touched], polar[touched]
    votes = (rect > 0.5) + 2 * (polar > 0.5) + 4 * (rect + polar > 1)
    marked = np.count_nonzero(votes) + SPECK
    # Marked by: rect alone; polar alone; rect and the mean; polar and the mean.
    disputed = [1, 2, 5, 6]
    sums = [np.bincount(votes, weights, 8)[disputed] for weights in (None, rect, polar)]
    doubt = [4 * p @ (1 - p) for p in (rect, polar)]
    shares = np.concatenate([*sums, doubt]) / marked
    return np.array(
        [*np.sqrt(shares.clip(0, 1)), np.log(marked * 4 / prediction.rect.size)]
    ).astype(np.float32)
