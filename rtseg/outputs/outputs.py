"""Everything that one run writes."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from rtseg.outputs.archive import forget_done
from rtseg.outputs.destinations import OutputOptions, prepare
from rtseg.outputs.masks import MaskWriter
from rtseg.outputs.recording import Recorder
from rtseg.outputs.rows import RowWriter, as_row
from rtseg.outputs.sink import Sink, write_error
from rtseg.result import Result
from rtseg.video.source import Source
from rtseg.video.writer import best_encoder

__all__ = ["OutputOptions", "Outputs"]

_PICTURE_BACKLOG = 12  # each holds a whole frame, and would be lost in a kill
_ROW_BACKLOG = 10_000


class Outputs:
    """A context manager. Making one checks the paths; the files appear with the first result.

    On a live source `write` never waits. If an output fails, `write` or `close` raises a
    `RunError` once, and the others carry on for as long as the caller does.
    """

    def __init__(self, options: OutputOptions, source: Source) -> None:
        prepare(options, source)
        self._summary_path = options.summary
        self._untouched = list(options.paths().values())
        self._sinks = {
            kind: _sink(kind, path, source, options.blank_border)
            for kind, path in options.paths().items()
            if kind != "summary"
        }

    def __enter__(self) -> Outputs:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def not_written(self) -> dict[str, int]:
        """How many frames each output has lost to a slow or full disk, or a slow encoder."""
        return {kind: sink.lost for kind, sink in self._sinks.items()}

    @property
    def is_recording(self) -> bool:
        """Whether there is a video that has not failed."""
        videos = [sink for kind, sink in self._sinks.items() if kind.startswith("record")]
        return any(not video.has_failed for video in videos)

    def write(self, result: Result) -> None:
        while self._untouched:
            forget_done(self._untouched.pop())
        for kind, sink in self._sinks.items():
            sink.put(as_row(result) if kind == "results" else result)
        for sink in self._sinks.values():
            sink.check()

    def close(self) -> None:
        """Wait until everything is written."""
        for sink in self._sinks.values():
            sink.close()
        for sink in self._sinks.values():
            sink.check()

    def write_summary(self, summary: Mapping[str, Any]) -> None:
        """Write the pipeline's figures, with `not_written`, if a summary was asked for."""
        if self._summary_path is None:
            return
        text = json.dumps({**summary, "not_written": self.not_written}, indent=2)
        try:
            self._summary_path.write_text(text + "\n")
        except OSError as error:
            raise write_error(self._summary_path, error) from error


def _sink(kind: str, path: Path, source: Source, blank_border: bool) -> Sink[Any]:
    if kind == "results":
        return Sink(path, partial(RowWriter, path), _ROW_BACKLOG, live=source.live)
    if kind == "masks":
        return Sink(path, partial(MaskWriter, path, source), _PICTURE_BACKLOG, live=source.live)
    best_encoder()  # finding it takes a moment, which must not cost frames
    recorder = partial(
        Recorder, path, source, annotated=kind == "record", blank_border=blank_border
    )
    return Sink(path, recorder, _PICTURE_BACKLOG, live=source.live)
