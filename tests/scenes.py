"""Small pictures and labelled folders with known answers."""

import cv2
import numpy as np
from PIL import Image

from rtseg.segmentation.prediction import Prediction
from rtseg.views.field import Field
from rtseg.views.warps import warps_for


def tissue(width=640, height=360, seed=0):
    coarse = np.random.default_rng(seed).uniform((130, 40, 40), (220, 110, 100), (9, 16, 3))
    return cv2.resize(coarse, (width, height)).astype(np.uint8)


def seen_through(field, width=640, height=360, border=0, seed=0):
    picture = tissue(width, height, seed)
    picture[~field.visible(width, height)] = border
    return picture


def bar(size=64, row=32, length=40, thickness=8):
    mask = np.zeros((size, size), bool)
    mask[row - thickness // 2 : row + thickness // 2, :length] = True
    return mask


def prediction_of(rect, polar):
    size = len(rect)
    warps = warps_for(Field.whole(size, size), size)
    rect, polar = rect.astype(np.float32), polar.astype(np.float32)
    return Prediction(warps, tissue(size, size), rect, warps.unroll(polar), polar)


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    (array if isinstance(array, Image.Image) else Image.fromarray(array)).save(path)
    return path


def labelled_folder(root, videos=2, frames=6):
    """Green bars, which no shipped model has met, over tissue."""
    for video in range(videos):
        for frame in range(frames):
            mask, picture = bar(row=10 + 7 * ((frame + video) % 7)), tissue(64, 64, frame)
            picture[mask] = (40, 230, 60)
            save(root / f"case{video}" / "images" / f"{frame}.png", picture)
            save(root / f"case{video}" / "masks" / f"{frame}.png", mask * np.uint8(255))
    return root
