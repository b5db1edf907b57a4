"""A mask file as one code a pixel: a grey level or a packed colour, and 0 for the background."""

import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageOps

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError

WHITE = 255
_COLOUR = 1 << 24  # marks a code as packed RGB
_OPAQUE = 255
_FAINTEST_PAINT = 24  # an eraser may leave this much alpha


class Coded(NamedTuple):
    codes: Floats
    indices: Floats | None = None  # into a palette of colours, where they may number the classes
    is_lossy: bool = False
    is_black_paint: bool = False  # on transparency, so that the codes are its alpha


def read_codes(path: Path) -> Coded:
    try:
        with Image.open(path) as image:
            if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
                raise InputError(f"The mask {path} has several pages: merge them into one.")
            ImageOps.exif_transpose(image, in_place=True)
            coded = _of_palette(image) if image.mode == "P" else _of_pixels(image)
            if image.mode in ("RGB", "RGBA") and not coded.codes.any() and _is_in_low_bytes(path):
                raise InputError(f"The mask {path} is too faint for 16-bit colour: save it grey.")
            is_lossy_webp = image.format == "WEBP" and b"VP8L" not in path.read_bytes()
            if is_lossy_webp and _is_black_but_for_first_block(coded.codes):
                coded.codes.fill(0)
            return coded._replace(is_lossy=image.format == "JPEG" or is_lossy_webp)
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
    return code if is_colour(code) else None


def is_colour(code: int) -> bool:
    return code >= _COLOUR


def spelt(code: int) -> str:
    return f"#{code ^ _COLOUR:06x}" if is_colour(code) else str(code)


def brightness(codes: Floats | int) -> Floats:
    return distance(codes, 0) if np.max(codes, initial=0) >= _COLOUR else np.asarray(abs(codes))


def distance(codes: Floats | int, code: int) -> Floats:
    """In the channel that differs most."""
    return np.asarray(np.max([abs(_channel(codes, c) - _channel(code, c)) for c in range(3)], 0))


def flat_values(codes: Floats, side: int) -> set[int]:
    """Those, but for 0, that fill a square somewhere, as the values in a soft edge do not."""
    square = np.ones((side, side), np.uint8)
    is_flat = cv2.morphologyEx(codes.astype(np.float64), cv2.MORPH_GRADIENT, square) == 0
    return set(np.unique(codes[is_flat & (codes != 0)]).tolist())


def _is_in_low_bytes(path: Path) -> bool:
    """Of 16-bit colour, Pillow reads only the high ones."""
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
    return pixels is not None and pixels.dtype == np.uint16 and bool(0 < pixels.max() <= WHITE)


def _is_black_but_for_first_block(codes: Floats) -> bool:
    """WebP predicts that block from grey, and at its default quality does not quite reach black."""
    first = codes[:16, :16]
    return bool(np.count_nonzero(first) == np.count_nonzero(codes) and brightness(first).max() < 8)


def _channel(codes: Floats | int, channel: int) -> Floats:
    return np.where(codes >= _COLOUR, codes >> 8 * channel & 255, codes)


def _packed(rgb: Floats) -> Floats:
    red, green, blue = np.moveaxis(rgb.astype(np.int32), -1, 0)
    grey = (red == green) & (green == blue)
    return np.asarray(np.where(grey, red, _COLOUR | red << 16 | green << 8 | blue))


def _of_pixels(image: Image.Image) -> Coded:
    if image.mode == "1":
        bits = np.asarray(image).astype(np.int32)
        return Coded(bits * WHITE, bits)
    if image.mode != "P" and len(image.getbands()) == 1:
        levels = np.asarray(image)
        return Coded(np.asarray(levels.round() if image.mode == "F" else levels, np.int32))
    rgba = np.asarray(image.convert("RGBA"))
    codes, alpha = _packed(rgba[..., :3]), rgba[..., 3]
    if alpha.min() == _OPAQUE or np.array_equal(alpha, codes):  # or one channel, saved as four
        return Coded(codes)
    if (colour_alpha := alpha * (codes != 0)).any():
        return Coded(codes * _painted(colour_alpha))
    black = alpha > alpha.max() // 2
    # Black that fills the picture or lines its edge is a background from which a tool was erased.
    edge = np.concatenate([black[0], black[-1], black[:, 0], black[:, -1]])
    is_paint = 0 < black.mean() < 0.5 and edge.mean() < 0.5
    return Coded(alpha * np.int32(is_paint), is_black_paint=bool(is_paint))


def _painted(alpha: Floats) -> Mask:
    """Cuts a soft edge down its middle, though the paint itself may be sheer."""
    if alpha.max() == 1 or np.isin(alpha, (0, _OPAQUE)).all():
        return np.asarray(alpha > 0)
    coats = [coat for coat in flat_values(alpha, 3) if coat > _FAINTEST_PAINT]
    return np.asarray(alpha > max(min(coats, default=alpha.max()) // 2, _FAINTEST_PAINT))


def _of_palette(image: Image.Image) -> Coded:
    """Encoders order a palette as they please, so colours count before indices."""
    indices, coded = np.asarray(image).astype(np.int32), _of_pixels(image)
    palette = _packed(np.reshape(image.getpalette() or [], (-1, 3)))
    if not palette.any() and not image.has_transparency_data:
        return Coded(indices)
    if (palette < _COLOUR).all():
        return coded
    codes = coded.codes * (indices > 0) if coded.codes.all() else coded.codes
    return coded._replace(codes=codes, indices=indices)
