"""Find the masks that an editor has recoded, so that `--tool-values` misreads them."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from rtseg.arrays import Floats, Mask
from rtseg.errors import InputError
from rtseg.labelled.codes import Coded, flat_values, is_colour, spelt

_GRID = np.s_[::4, ::4]  # enough to meet all but the thinnest classes


class Census:
    """Which values the masks of one data set hold, and which of those were taken for tools."""

    def __init__(self, tool_codes: Collection[int]) -> None:
        self._numbers = list(tool_codes)
        # For each colour, a mask where its number made it a tool, and one where it is none.
        self._as_tool: dict[int, Path] = {}
        self._as_background: dict[int, Path] = {}
        self._in_masks_with_tools: set[int] = set()
        self._in_others: dict[Path, tuple[set[int], set[int]]] = {}  # all values; those in patches

    def add(self, path: Path, coded: Coded, tools: Mask) -> None:
        codes = coded.codes[_GRID]
        background = _values(codes[~tools[_GRID]])
        if tools.any():
            self._in_masks_with_tools |= background
        elif background:
            self._in_others[path] = background, flat_values(codes, 3)
        # Greys are left out: they may be class numbers, or the white of a 1-bit mask.
        self._as_background |= dict.fromkeys(filter(is_colour, background), path)
        if coded.indices is not None:
            numbered = _values(codes[np.isin(coded.indices[_GRID], self._numbers)])
            # A palette may give two numbers one colour, which then tells nothing.
            self._as_tool |= dict.fromkeys(numbered - background, path)
        self._refuse_changed_palette()

    def strangers(self) -> list[Path]:
        """The masks with no tool that have a patch, or all, in values that those with one lack."""
        usual = self._in_masks_with_tools
        return [
            path
            for path, (values, in_patches) in self._in_others.items()
            if in_patches - usual or not values & usual
        ]

    def _refuse_changed_palette(self) -> None:
        if disputed := self._as_tool.keys() & self._as_background.keys():
            colour = max(disputed)
            raise InputError(
                f"{spelt(colour)} is a tool by its number in {self._as_tool[colour]}, but not in "
                f"{self._as_background[colour]}. If an editor changed a palette, give "
                "--tool-values as colours; if the numbers are right, use one palette for all."
            )


def _values(codes: Floats) -> set[int]:
    return set(np.unique(codes).tolist()) - {0}
