"""One open source: its pipeline and what is being written from it. No Qt."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event, Lock
from typing import Protocol

from rtseg.errors import RunError
from rtseg.outputs.outputs import OutputOptions, Outputs
from rtseg.pipeline import Pipeline
from rtseg.result import Result
from rtseg.segmentation.segmenter import Segmenter
from rtseg.video.sources import Source, open_source
from rtseg_apps.options import SharedOptions
from rtseg_apps.viewer.history import History
from rtseg_apps.viewer.playback import Playback, Transport


class Listener(Protocol):
    """Called on the session's thread."""

    def on_result(self, session: Session, result: Result) -> None: ...

    def on_end(self, session: Session) -> None: ...

    def on_error(self, error: Exception) -> None: ...


@contextmanager
def reporting(report: Callable[[Exception], None]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        report(error)


class Session:
    """Making one opens the source and checks the outputs, which may take seconds or raise."""

    def __init__(self, options: SharedOptions) -> None:
        self.options = options
        self.source = self._open(0.0)
        self.transport = Transport(self.source)
        # Folders are left out, since the window is shown on big screens and in papers.
        self.title = (
            Path(self.source.name).absolute().name if self.source.files else self.source.name
        )
        self.history = History()
        self.has_ended = False
        self.recording: Path | None = None
        self.pipeline: Pipeline | None = None
        self._stop = Event()
        self._writing = Lock()
        self._outputs: list[Outputs] = []
        self._recorder: Outputs | None = None
        try:
            self._write_also(options.output_options())
        except Exception:
            self.source.close()
            raise

    @property
    def is_writing(self) -> bool:
        return bool(self._outputs)

    def run(self, segmenter: Segmenter, listener: Listener) -> None:
        """Play until stopped. At the source's end, finish the outputs and wait for a seek."""
        max_frames = self.options.max_frames
        while not self._stop.is_set():
            with reporting(listener.on_error):
                self._play(segmenter, listener, max_frames)
            for outputs in list(self._outputs):
                with reporting(listener.on_error):
                    self._finish(outputs)
            self.transport.set_playing(False)
            self.has_ended, max_frames = True, None
            listener.on_end(self)
            self.transport.wait_while_paused(self._stop)
        self.source.close()

    def stop(self) -> None:
        self._stop.set()
        if self.pipeline is not None:
            self.pipeline.stop()

    def start_recording(self, path: Path) -> None:
        self._write_also(OutputOptions(record=path, blank_border=self.options.blank_border))

    def stop_recording(self) -> None:
        if self._recorder is not None:
            self._finish(self._recorder)

    def _open(self, start_s: float) -> Source:
        options = replace(self.options.source_options(), start_s=start_s)
        return open_source(self.options.source or "", options)

    def _play(self, segmenter: Segmenter, listener: Listener, max_frames: int | None) -> None:
        if self.has_ended:
            self.source, self.has_ended = self._open(self.transport.take_seek() or 0.0), False
        playback = Playback(self.source, self._open, self.transport)
        self.pipeline = pipeline = Pipeline(playback, segmenter, max_frames)
        with pipeline:
            if self._stop.is_set():
                return
            for result in pipeline:
                with pipeline.timed("outputs"):
                    self._write(result, listener)
                if result.source.has_signal:
                    self.history.add(result)
                if not (result.source.has_signal and self.transport.playing):
                    self.history.interrupt()
                listener.on_result(self, result)

    def _write_also(self, options: OutputOptions) -> None:
        if options.paths():
            outputs = Outputs(options, self.source)
            with self._writing:
                self._outputs.append(outputs)
                if video := options.record or options.record_clean:
                    self.recording, self._recorder = video, outputs

    def _write(self, result: Result, listener: Listener) -> None:
        with self._writing:
            for outputs in self._outputs:
                try:
                    outputs.write(result)
                except RunError as error:  # the picture and the other outputs carry on
                    listener.on_error(error)
                    if outputs is self._recorder and not outputs.is_recording:
                        self.recording = None

    def _finish(self, outputs: Outputs) -> None:
        with self._writing:
            if outputs not in self._outputs:
                return
            self._outputs.remove(outputs)
            if outputs is self._recorder:
                self.recording = self._recorder = None
        outputs.close()
        if self.pipeline is not None:
            summary = self.pipeline.summary()
            summary["stages_ms"].pop("decode", None)  # here it is mostly waiting for the clock
            outputs.write_summary(summary)
