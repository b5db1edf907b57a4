"""Fill a frame's black borders and boxes before it is augmented.

Turned and mirrored, they become dark, straight-sided bars across the picture that are labelled as
tissue. A network that learns from those is blind to plain black shafts.
"""

import cv2
import numpy as np

from rtseg.arrays import Mask, Picture

BLACK = 12  # the most that compression leaves in a blanked box
BOX_FILL = 0.85  # of its bounds; a dark cavity is rounder
LARGEST_BOX = 0.15  # of the picture; more is a dark scene
SOFT_EDGE = 1 / 80  # of the side


def without_borders(layers: Picture, visible: Mask) -> Picture:
    """`layers`, with picture and mask mirrored into all that does not show the scene."""
    hidden = (~visible | _boxes(layers, visible)).view(np.uint8)
    # Their edges are soft, and the picture's own is often a dark line that labels stop short of.
    reach = 2 * int(SOFT_EDGE * len(layers)) + 1
    blank = cv2.dilate(hidden, np.ones((reach, reach), np.uint8), borderValue=(1,))
    if blank.all() or not blank.any():
        return layers
    _, nearest = cv2.distanceTransformWithLabels(
        blank, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    edge = np.argwhere(blank == 0)[nearest[blank > 0].astype(int) - 1]
    mirrored = (2 * edge - np.argwhere(blank)).clip(0, len(layers) - 1)
    rows, columns = np.where(blank[tuple(mirrored.T)], edge.T, mirrored.T)
    filled = layers.copy()
    filled[blank > 0] = layers[rows, columns]
    return filled


def _boxes(layers: Picture, visible: Mask) -> Mask:
    """Upright black rectangles, such as hide a patient's name."""
    black = ((layers.max(axis=2) <= BLACK) & visible).view(np.uint8)
    solid = cv2.morphologyEx(black, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(solid, connectivity=4)
    _, _, width, height, area = stats.T
    is_box = (area >= BOX_FILL * width * height) & (area <= LARGEST_BOX * solid.size)
    return np.asarray(is_box[labels] & (solid > 0))
