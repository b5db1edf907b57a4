"""Tell tool from background in a data set's masks, or refuse to guess."""

from pathlib import Path

import cv2
import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError
from rtseg.labelled.census import Census
from rtseg.labelled.classes import classes_in, has_soft_edges, is_shaded, up_to_soft_edge
from rtseg.labelled.codes import (
    WHITE,
    Coded,
    as_colour,
    brightness,
    distance,
    flat_values,
    parse,
    read_codes,
    spelt,
)
from rtseg.labelled.names import INSTANCES, is_named

_JPEG_SLACK = 48
_BRIGHT = 2 * _JPEG_SLACK  # darker values cannot be told from a blurred black
_FAINTEST_JPEG = 24
_DEEP_WHITE = 65535


class MaskReader:
    """Reads the masks of one data set, which must agree on what marks a tool."""

    def __init__(self, tool_values: str | None = None) -> None:
        self._tool_codes = {} if tool_values is None else parse(tool_values)
        self.census = Census(self._tool_codes)
        self._unseen = dict(self._tool_codes)
        self._classes: set[int] = set()
        self._with_faint_patch: Path | None = None
        self._names_a_bright_value = any(brightness(code) >= _BRIGHT for code in self._tool_codes)
        self._black_paint: dict[Path, Path] = {}  # for each folder with any, one such mask
        self._folders_in_colour: set[Path] = set()

    def unseen_values(self) -> str:
        """The tool values that no mask so far has held."""
        return ", ".join(self._unseen.values())

    def __call__(self, path: Path) -> Mask:
        coded = read_codes(path)
        levels = brightness(coded.codes)
        if coded.is_lossy and 0 < np.ptp(levels) < _FAINTEST_JPEG:
            raise InputError(f"The mask {path} is too faint to be compressed: export it as PNG.")
        if levels.any():
            self._refuse_odd_paint(path, coded.is_black_paint)
        if is_named(path, INSTANCES) and not coded.is_lossy:
            for code in np.unique(coded.codes).tolist():
                self._unseen.pop(code, None)
            return np.asarray(coded.codes != 0)
        if not self._tool_codes:
            return self._only_class(coded, levels, path)
        tools = self._named_classes(coded, path)
        if not coded.is_lossy:
            self.census.add(path, coded, tools)
        return tools

    def _refuse_odd_paint(self, path: Path, is_black_paint: bool) -> None:
        if is_black_paint:
            self._black_paint[path.parent] = path
        else:
            self._folders_in_colour.add(path.parent)
        if path.parent in self._folders_in_colour and (odd := self._black_paint.get(path.parent)):
            raise InputError(
                f"The black in {odd} may be a tool, or a background that was partly "
                "erased: fill in its transparency, and colour any tool as in the masks beside it."
            )

    def _only_class(self, coded: Coded, levels: Floats, path: Path) -> Mask:
        classes, is_soft, flat = classes_in(coded, self._classes)
        self._refuse_several(classes, path)
        # A thin 1 beside soft white is the brush's faint tail, unless other masks mark tools so.
        if is_soft and not coded.is_lossy and 1 in flat - classes:
            self._with_faint_patch = path
        if self._with_faint_patch and 1 in self._classes:
            self._refuse_several({1, WHITE}, self._with_faint_patch)
        level = max(map(brightness, classes), default=levels.max())
        if is_soft and is_shaded(levels, level):
            raise InputError(f"{path} is shaded like a picture: give a mask, with flat colours.")
        # Cuts a soft edge down its middle. Black may come out of JPEG a little grey.
        return np.asarray(levels > max(level, _FAINTEST_JPEG * coded.is_lossy) // 2)

    def _named_classes(self, coded: Coded, path: Path) -> Mask:
        codes = coded.codes
        if (colour := as_colour(list(self._tool_codes))) and (codes == colour).any():
            raise InputError(
                f"The tool values may be three classes, or a colour in {path}: "
                f"give the colour as '{spelt(colour)}'."
            )
        named = np.zeros(codes.shape, bool)
        is_soft = not coded.is_lossy and self._names_a_bright_value and has_soft_edges(codes)
        classes = classes_in(coded).codes if is_soft else set()
        for code in self._tool_codes:
            value = _DEEP_WHITE if code == WHITE and _has_deep_white(codes) else code
            if coded.is_lossy:
                found = _near(codes, code, path)
            elif not is_soft:
                found = codes == value
            elif brightness(value) >= _BRIGHT and (value in classes or not classes):
                found = up_to_soft_edge(codes, value, classes - self._tool_codes.keys())
            else:  # a soft edge passes through other values, in thin lines
                found = _without_lines(codes == value)
            if coded.indices is not None and code:
                found |= coded.indices == code
            if found.any():
                self._unseen.pop(code, None)
                named |= found
        return named

    def _refuse_several(self, classes: set[int], path: Path) -> None:
        self._classes |= classes
        # 0/1 and 0/255 masks may share a data set, though not a file.
        if len(classes) > 1 or (len(self._classes) > 1 and self._classes != {1, WHITE}):
            seen = ", ".join(map(spelt, sorted(self._classes)[:12]))
            raise InputError(
                f"The masks up to {path} hold several values ({seen}), and later ones may hold "
                "more: name all that are tools with --tool-values."
            )


def _has_deep_white(codes: Floats) -> bool:
    return bool(codes.max() == _DEEP_WHITE) and WHITE not in flat_values(codes, 3)


def _without_lines(mask: Mask) -> Mask:
    return np.asarray(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))), bool)


def _near(codes: Floats, code: int, path: Path) -> Mask:
    if 0 < brightness(code) < _BRIGHT:
        raise InputError(f"Compression blurs tool values so near black: export {path} as PNG.")
    return np.asarray(distance(codes, code) < _JPEG_SLACK)
