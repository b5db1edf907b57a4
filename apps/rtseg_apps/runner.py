"""Runs one source or an archive for `rtseg-run`, showing progress and obeying Ctrl-C."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import cached_property
from typing import Any

from rich.progress import Progress

from rtseg.errors import InputError, RunError
from rtseg.outputs.archive import Job, plan
from rtseg.outputs.outputs import Outputs
from rtseg.pipeline import Pipeline
from rtseg.result import Result
from rtseg.segmentation.segmenter import Segmenter
from rtseg.video.files import Playlist
from rtseg.video.sources import Source, open_source
from rtseg_apps.command import progress_bar, say
from rtseg_apps.options import SharedOptions

# The options that change no result, and so may differ when an archive is resumed.
_NOT_SETTINGS = {
    "source",
    "overwrite",
    "engine",
    "record",
    "record_clean",
    "results",
    "masks",
    "summary",
}


class Runner:
    def __init__(self, options: SharedOptions) -> None:
        self._options = options
        self._pipeline: Pipeline | None = None
        self._stopped_by: int | None = None

    def run(self) -> None:
        if self._options.source is None:
            raise InputError(
                "No source was given: add --source with a video, a folder or a device."
            )
        with closing(open_source(self._options.source, self._options.source_options())) as source:
            if isinstance(source, Playlist):
                self._run_archive(source)
            else:
                self._run_single(source)
        if self._stopped_by and not source.live:  # Ctrl-C is how a live run is meant to end
            sys.exit(128 + self._stopped_by)

    @cached_property
    def _segmenter(self) -> Segmenter:
        segmenter = self._options.segmenter()
        if segmenter.notice:
            say(segmenter.notice)
        return segmenter

    def _run_single(self, source: Source) -> None:
        outputs = Outputs(self._options.output_options(), source)
        segmenter = self._segmenter
        with self._stopping_on_signals(), _progress() as bar:
            summary = self._process(source, segmenter, outputs, bar, lambda _: None)
        say(_describe(source, summary))

    def _run_archive(self, archive: Playlist) -> None:
        settings = {k: str(v) for k, v in asdict(self._options).items() if k not in _NOT_SETTINGS}
        jobs = plan(archive, self._options.output_options(), settings)
        waiting = [job for job in jobs if not job.is_done()]
        if len(waiting) < len(jobs):
            say(f"{len(jobs) - len(waiting)} of {len(jobs)} videos are already done.")
        if not waiting:
            return
        segmenter, failed = self._segmenter, 0
        sizes_mb = [job.video.stat().st_size / 1e6 for job in waiting]
        with self._stopping_on_signals(), _progress() as bar:
            task = bar.add_task(f"{len(waiting)} videos, in MB", total=sum(sizes_mb))
            done_mb = 0.0
            for job, size_mb in zip(waiting, sizes_mb, strict=True):

                def show(share: float, start_mb: float = done_mb, size_mb: float = size_mb) -> None:
                    bar.update(task, completed=start_mb + share * size_mb)

                try:
                    self._run_job(job, segmenter, bar, show)
                except InputError as error:
                    say(f"Skipped: {error}")
                    failed += 1
                if self._stopped_by:
                    return
                done_mb += size_mb
                bar.update(task, completed=done_mb)
        if failed:
            raise RunError(f"{failed} of {len(jobs)} videos were skipped; the others are done.")

    def _run_job(
        self, job: Job, segmenter: Segmenter, bar: Progress, show: Callable[[float], None]
    ) -> None:
        with closing(open_source(job.video, self._options.source_options())) as source:
            outputs = Outputs(job.resumed_outputs(), source)
            job.mark("started")
            summary = self._process(source, segmenter, outputs, bar, show)
        if not self._stopped_by:
            job.mark("done")
        say(_describe(source, summary))

    def _process(
        self,
        source: Source,
        segmenter: Segmenter,
        outputs: Outputs,
        bar: Progress,
        show: Callable[[float], None],
    ) -> dict[str, Any]:
        total = self._frames_expected(source)
        task = bar.add_task(source.name, total=total)
        self._pipeline = pipeline = Pipeline(source, segmenter, self._options.max_frames)
        try:
            with outputs, pipeline:
                if self._stopped_by:
                    pipeline.stop()
                for result in _reporting_signal(pipeline, source):
                    with pipeline.timed("outputs"):
                        outputs.write(result)
                    bar.update(task, completed=result.frame + 1)
                    show(min(1.0, (result.frame + 1) / total) if total else 0.0)
        finally:
            bar.remove_task(task)
        summary = pipeline.summary()
        outputs.write_summary(summary)
        return summary

    def _frames_expected(self, source: Source) -> int | None:
        limit = (self._options.max_frames or 0) * self._options.every
        return min(filter(None, (source.frame_count, limit)), default=None)

    @contextmanager
    def _stopping_on_signals(self) -> Iterator[None]:
        """The first Ctrl-C finishes the outputs. A second ends the process at once."""

        def stop(number: int, _: object) -> None:
            self._stopped_by = number
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            if self._pipeline is not None:
                self._pipeline.stop()

        previous = {n: signal.signal(n, stop) for n in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


def _progress() -> Progress:
    """Shown on a terminal only, so that a log holds nothing but messages."""
    bar = progress_bar()
    bar.disable = not bar.console.is_terminal
    bar.live.transient = True
    return bar


def _reporting_signal(results: Pipeline, source: Source) -> Iterator[Result]:
    had_signal = True
    for result in results:
        if result.source.has_signal != had_signal:
            had_signal = result.source.has_signal
            change = "the signal is back" if had_signal else "no signal"
            say(f"{source.name}: {change} at {result.time_s:.1f} s.")
        yield result


def _describe(source: Source, summary: dict[str, Any]) -> str:
    dropped = f", {summary['dropped']} dropped" if source.live else ""
    pace = f" at {summary['fps']:.1f} fps" if summary["fps"] else ""
    return f"{source.name}: {summary['frames_out']} frames{pace} on {summary['engine']}{dropped}."
