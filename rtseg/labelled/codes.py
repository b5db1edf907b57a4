"""A mask file as one code a pixel: a grey level or a packed colour, and 0 for the background."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor, ImageOps

from rtseg.arrays import Floats
from rtseg.errors import InputError

WHITE = 255
_COLOUR = 1 << 24  # marks a code as packed RGB


class Coded(NamedTuple):
    codes: Floats
    indices: Floats | None  # into a palette of colours, where they may number the classes
    is_lossy: bool


def read_codes(path: Path) -> Coded:
    try:
        with Image.open(path) as image:
            if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
                raise InputError(f"The mask {path} has several pages: merge them into one.")
            ImageOps.exif_transpose(image, in_place=True)
            codes, indices = _of_palette(image) if image.mode == "P" else (_of_pixels(image), None)
            return Coded(codes, indices, image.format == "JPEG")
    except InputError:
        raise
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the mask {path} ({error}): save it as PNG.") from error


def parse(tool_values: str) -> dict[int, str]:
    """Each code, and how it was typed."""
    words = re.split(r"[,; ]+", tool_values.strip())
    try:
        codes = [
            int(word) if word.isdecimal() else int(_packed(np.array(ImageColor.getrgb(word)[:3])))
            for word in words
        ]
    except ValueError:
        codes = []
    is_rgb_triple = len(words) == 3 and "0" in words  # it would make a tool of the background
    if not codes or is_rgb_triple:
        raise InputError(
            f"Cannot read the tool values {tool_values!r}: "
            "give class numbers such as 1,2, or colours such as '#00ff00'."
        )
    return dict(zip(codes, words, strict=True))


def as_colour(codes: list[int]) -> int | None:
    """The colour that three numbers may have been meant as."""
    code = int(_packed(np.array(codes))) if len(codes) == 3 and max(codes) <= WHITE else 0
    return code if code >= _COLOUR else None


def spelt(code: int) -> str:
    return f"#{code ^ _COLOUR:06x}" if code >= _COLOUR else str(code)


def brightness(codes: Floats | int) -> Floats:
    return distance(codes, 0) if np.max(codes, initial=0) >= _COLOUR else np.asarray(abs(codes))


def distance(codes: Floats | int, code: int) -> Floats:
    """In the channel that differs most."""
    return np.asarray(np.max([abs(_channel(codes, c) - _channel(code, c)) for c in range(3)], 0))


def _channel(codes: Floats | int, channel: int) -> Floats:
    return np.where(codes >= _COLOUR, codes >> 8 * channel & 255, codes)


def _packed(rgb: Floats) -> Floats:
    red, green, blue = np.moveaxis(rgb.astype(np.int32), -1, 0)
    grey = (red == green) & (green == blue)
    return np.asarray(np.where(grey, red, _COLOUR | red << 16 | green << 8 | blue))


def _of_pixels(image: Image.Image) -> Floats:
    if image.mode != "P" and len(image.getbands()) == 1:
        levels = np.asarray(image)
        return np.asarray(levels.round() if image.mode == "F" else levels, np.int32)
    rgba = np.asarray(image.convert("RGBA"))
    is_painted = rgba[..., 3] > 0
    codes = _packed(rgba[..., :3]) * is_painted
    is_black_paint = not codes.any() and is_painted.mean() < 0.5  # or else a tool was erased
    return rgba[..., 3].astype(np.int32) if is_black_paint else np.asarray(codes)


def _of_palette(image: Image.Image) -> tuple[Floats, Floats | None]:
    """Encoders order a palette as they please, so colours count before indices."""
    indices, codes = np.asarray(image).astype(np.int32), _of_pixels(image)
    palette = _packed(np.reshape(image.getpalette() or [], (-1, 3)))
    if not palette.any() and not image.has_transparency_data:
        return indices, None
    if (palette < _COLOUR).all():
        return codes, None
    return (codes * (indices > 0) if codes.all() else codes), indices
