"""Read masks as labelling tools save them: 0/1, 0/255, palette or colour."""

import re
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageColor

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError

_COLOUR = 1 << 24  # marks a code as packed RGB, not a grey level or palette index
_JPEG_SLACK = 48


def _packed(rgb: Floats) -> Floats:
    red, green, blue = np.moveaxis(rgb.astype(np.int32), -1, 0)
    grey = (red == green) & (green == blue)
    return np.asarray(np.where(grey, red, _COLOUR | red << 16 | green << 8 | blue))


def _unpacked(code: int) -> Floats:
    return np.array(
        [code >> 16 & 255, code >> 8 & 255, code & 255] if code & _COLOUR else [code] * 3
    )


def _spelt(code: int) -> str:
    return f"#{code ^ _COLOUR:06x}" if code & _COLOUR else str(code)


def _parse(tool_values: str) -> list[int]:
    try:
        return [
            int(word) if word.isdecimal() else int(_packed(np.array(ImageColor.getrgb(word)[:3])))
            for word in re.split(r"[,; ]+", tool_values.strip())
        ]
    except ValueError:
        raise InputError(
            f"Cannot read the tool values {tool_values!r}: "
            "give numbers or colours, such as 1,2 or '#00ff00'."
        ) from None


class MaskReader:
    """Reads the masks of one data set, which must agree on what marks a tool."""

    def __init__(self, tool_values: str | None = None) -> None:
        self._tool_codes = None if tool_values is None else _parse(tool_values)
        self._first_seen: dict[int, Path] = {}

    def __call__(self, path: Path) -> Mask:
        try:
            with Image.open(path) as image:
                if image.format == "JPEG":
                    return self._read_lossy(np.asarray(image.convert("RGB")))
                codes = _codes(image)
                colours = _packed(np.asarray(image.convert("RGB"))) if image.mode == "P" else codes
        except (OSError, Image.DecompressionBombError) as error:
            raise InputError(f"Cannot read the mask {path} ({error}): save it as PNG.") from error
        if self._tool_codes is not None:
            named_colours = [code for code in self._tool_codes if code & _COLOUR or code == 255]
            return np.isin(codes, self._tool_codes) | np.isin(colours, named_colours)
        self._refuse_several_classes(codes, path)
        return _brighter_half(codes)

    def _read_lossy(self, rgb: Floats) -> Mask:
        if self._tool_codes is None:
            brightest = rgb.max(axis=-1)
            return np.asarray(brightest > max(_JPEG_SLACK, brightest.max() // 2))
        near = [np.abs(rgb - _unpacked(code)).max(-1) < _JPEG_SLACK for code in self._tool_codes]
        return np.asarray(np.any(near, axis=0))

    def _refuse_several_classes(self, codes: Floats, path: Path) -> None:
        """Only flat areas count as a class, so that soft edges do not."""
        levels, square = codes.astype(np.float64), np.ones((3, 3), np.uint8)
        flat = (cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, square) == 0) & (codes != 0)
        present = np.unique(codes[flat]).tolist()
        for code in present:
            self._first_seen.setdefault(code, path)
        # 0/1 and 0/255 masks may share a data set, though not a file.
        if len(present) > 1 or (len(self._first_seen) > 1 and set(self._first_seen) != {1, 255}):
            seen = sorted(self._first_seen)[:12]
            raise InputError(
                f"The masks up to {path} hold several values ({', '.join(map(_spelt, seen))}): "
                "name those that are tools with --tool-values."
            )


def _codes(image: Image.Image) -> Floats:
    """One number a pixel: its grey level, palette index or packed colour. Transparent is 0."""
    if image.mode == "P":
        shades = np.asarray(image.convert("RGBA"))[..., :3]
        # An optimised black and white PNG may list white first.
        if np.isin(shades, (0, 255)).all() and (shades == shades[..., :1]).all():
            return shades[..., 0]
    if len(image.getbands()) == 1:
        return np.asarray(image).astype(np.int32)
    rgba = np.asarray(image.convert("RGBA"))
    if not rgba[..., :3].any() and rgba[..., 3].min() == 0:
        return rgba[..., 3]
    return np.asarray(_packed(rgba[..., :3]) * (rgba[..., 3] > 0))


def _brighter_half(codes: Floats) -> Mask:
    """Cuts a soft edge down its middle."""
    channels = (
        np.maximum(np.maximum(codes >> 16 & 255, codes >> 8 & 255), codes & 255)
        if codes.max() >= _COLOUR
        else codes
    )
    return np.asarray(channels > channels.max() // 2)
