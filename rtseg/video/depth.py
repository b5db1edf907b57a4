"""Deep pictures as 8 bits. Cameras put 10 or 12 bits in a 16-bit file, and do not say so."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from rtseg.arrays import Floats, Picture

_SENSOR_DEPTHS = (8, 10, 12)
SENSOR_LEVELS = 1 << _SENSOR_DEPTHS[-1]
_NEIGHBOURS = 8


def read_deep(path: Path) -> Floats | None:
    """RGB with all its bits, of which Pillow keeps the top eight. None unless it has more."""
    data = np.fromfile(path, np.uint8)
    rgb = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB) if data.size else None
    return None if rgb is None or rgb.dtype != np.uint16 else rgb


def eight_bit(samples: Floats, path: Path) -> Picture:
    if samples.dtype.kind == "f":
        finite = np.nan_to_num(samples)
        scale = 255 if finite.max() < 2 else 1  # resizing overshoots 1
        return np.asarray((finite * scale).round().clip(0, 255), np.uint8)
    peak = int(samples.max())
    if peak < SENSOR_LEVELS:  # or a dark frame would be brightened more than the rest
        folder, pixels = path.absolute().parent, math.prod(samples.shape[:2])
        peak = max(peak, _peak_in(folder, path.suffix, pixels, folder.stat().st_mtime_ns))
    depth = next((bits for bits in _SENSOR_DEPTHS if peak < 1 << bits), 16)
    return np.asarray((samples >> (depth - 8)).clip(0, 255), np.uint8)


@lru_cache(maxsize=16)
def _peak_in(folder: Path, suffix: str, pixels: int, _changed_ns: int) -> int:
    """The brightest sample in a few of the folder's deep pictures of this kind and size."""
    paths = sorted(path for path in folder.glob(f"[!.]*{suffix}") if path.is_file())
    pictures = map(read_deep, paths[:: len(paths) // _NEIGHBOURS + 1])
    alike = (rgb for rgb in pictures if rgb is not None and rgb[..., 0].size == pixels)
    return max((int(rgb.max()) for rgb in alike), default=0)
