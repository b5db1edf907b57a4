"""Results as JSON lines, one a frame, or as CSV, one line a tool."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rtseg.result import Result
from rtseg.tools.tool import Tool

Row = dict[str, Any]

ROW_SUFFIXES = (".jsonl", ".csv")

_FRAME_COLUMNS = ("frame", "time_s", "state", "pathway", "latency_ms", "captured_unix_ns", "file")
_VECTOR_AXES = {"tip": "xy", "direction": "xy", "vanishing_point": "xy", "direction_3d": "xyz"}
_COLUMNS = (
    *_FRAME_COLUMNS,
    "id",
    "area_px",
    "confidence",
    *(f"{key}_{axis}" for key, axes in _VECTOR_AXES.items() for axis in axes),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_row(result: Result) -> Row:
    optional = {"captured_unix_ns": result.captured_unix_ns, "file": result.file}
    return {
        "frame": result.frame,
        "time_s": round(result.time_s, 6),
        "state": result.state,
        "pathway": result.pathway,
        "latency_ms": round(result.latency_ms, 2),
        **{key: value for key, value in optional.items() if value is not None},
        "tools": [_tool_row(tool) for tool in result.tools],
    }


class RowWriter:
    """Each frame goes to the system in one piece, so a kill or a full disk leaves whole rows."""

    def __init__(self, path: Path) -> None:
        self._is_csv = path.suffix.lower() == ".csv"
        self._header = ",".join(_COLUMNS) + "\r\n" if self._is_csv else ""
        self._file = path.open("wb", buffering=0)
        self._whole_bytes = 0

    def write(self, row: Row) -> None:
        text = self._header + (_csv_lines(row) if self._is_csv else json.dumps(row) + "\n")
        self._header = ""
        data = rest = text.encode(errors="backslashreplace")
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            if self._file.seekable():
                self._file.truncate(self._whole_bytes)
            raise
        self._whole_bytes += len(data)

    def close(self) -> None:
        self._file.close()


def _tool_row(tool: Tool) -> Row:
    row = {
        "id": int(tool.id),
        "area_px": int(tool.area_px),
        "tip": _rounded(tool.tip, 2),
        "direction": _rounded(tool.direction, 4),
        "vanishing_point": _rounded(tool.vanishing_point, 2),
        "confidence": round(float(tool.confidence), 3),
    }
    if tool.direction_3d is not None:
        row["direction_3d"] = _rounded(tool.direction_3d, 4)
    return row


def _rounded(vector: Sequence[float] | None, digits: int) -> list[float] | None:
    return None if vector is None else [round(float(value), digits) for value in vector]


def _csv_lines(row: Row) -> str:
    """A frame with no tool has one line, with the tool's cells empty."""
    cells = dict(row)
    if cells.get("file", "").startswith(_FORMULA_STARTS):
        cells["file"] = "'" + cells["file"]
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, extrasaction="ignore")
    for tool in row["tools"] or [{}]:
        components = {
            f"{key}_{axis}": value
            for key, axes in _VECTOR_AXES.items()
            for axis, value in zip(axes, tool.get(key) or (), strict=False)
        }
        writer.writerow(cells | tool | components)
    return text.getvalue()
