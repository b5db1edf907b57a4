"""Runs one source or an archive for `rtseg-run`, showing progress and obeying Ctrl-C."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from rich.progress import TaskID

from rtseg.errors import InputError, RunError
from rtseg.outputs.archive import Job, plan
from rtseg.outputs.destinations import DESTINATION_OPTIONS
from rtseg.outputs.outputs import Outputs
from rtseg.pipeline import Pipeline
from rtseg.result import Result
from rtseg.segmentation.segmenter import Segmenter
from rtseg.video.files import Playlist
from rtseg.video.sources import Source, open_source
from rtseg_apps.command import passing_progress_bar, say
from rtseg_apps.options import SharedOptions
from rtseg_apps.signals import on_stop_signal

# These change no result, and so may differ when an archive is resumed.
_NOT_SETTINGS = {"source", "engine", *DESTINATION_OPTIONS}


class Runner:
    def __init__(self, options: SharedOptions) -> None:
        self._options = options
        self._bar = passing_progress_bar()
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

    def _run_single(self, source: Source) -> None:
        outputs = Outputs(self._options.output_options(), source)
        segmenter = self._options.segmenter()
        with on_stop_signal(self._stop), self._bar:
            self._process(source, segmenter, outputs)

    def _run_archive(self, archive: Playlist) -> None:
        settings = {k: v for k, v in asdict(self._options).items() if k not in _NOT_SETTINGS}
        jobs = plan(archive, self._options.output_options(), settings)
        waiting = [job for job in jobs if not job.is_done()]
        if len(waiting) < len(jobs):
            say(f"{len(jobs) - len(waiting)} of {len(jobs)} videos are already done.")
        if waiting and (failed := self._run_jobs(waiting, self._options.segmenter())):
            raise RunError(f"{failed} of {len(jobs)} videos were skipped; the others are done.")

    def _run_jobs(self, jobs: list[Job], segmenter: Segmenter) -> int:
        """Returns how many failed. File sizes stand for the work, so none is opened in advance."""
        ends_mb = list(accumulate(job.video.stat().st_size / 1e6 for job in jobs))
        task, failed = self._bar.add_task(f"{len(jobs)} videos, in MB", total=ends_mb[-1]), 0
        with on_stop_signal(self._stop), self._bar:
            for job, span_mb in zip(jobs, pairwise([0.0, *ends_mb]), strict=True):
                try:
                    self._run_job(job, segmenter, partial(self._show_share, task, *span_mb))
                except InputError as error:
                    say(f"Skipped: {error}")
                    failed += 1
                if self._stopped_by:
                    return 0
        return failed

    def _run_job(self, job: Job, segmenter: Segmenter, show: Callable[[float], None]) -> None:
        with closing(open_source(job.video, self._options.source_options())) as source:
            outputs = Outputs(job.resumed_outputs(), source)
            job.mark("started")
            self._process(source, segmenter, outputs, show)
        if not self._stopped_by:
            job.mark("done")

    def _process(
        self,
        source: Source,
        segmenter: Segmenter,
        outputs: Outputs,
        show_share: Callable[[float], None] | None = None,
    ) -> None:
        total = self._frames_expected(source)
        task = self._bar.add_task(source.name, total=total)
        self._pipeline = pipeline = Pipeline(source, segmenter, self._options.max_frames)
        with ExitStack() as on_exit, outputs, pipeline:
            on_exit.callback(self._bar.remove_task, task)
            if self._stopped_by:
                pipeline.stop()
            for result in _reporting_signal(pipeline, source):
                with pipeline.timed("outputs"):
                    outputs.write(result)
                self._bar.update(task, completed=result.frame + 1)
                if show_share and total:
                    show_share(min(1.0, (result.frame + 1) / total))
        outputs.write_summary(pipeline.summary())
        say(_describe(source, pipeline.summary()))

    def _show_share(self, task: TaskID, start: float, end: float, share: float) -> None:
        self._bar.update(task, completed=start + share * (end - start))

    def _frames_expected(self, source: Source) -> int | None:
        limit = (self._options.max_frames or 0) * self._options.every
        return min(filter(None, (source.frame_count, limit)), default=None)

    def _stop(self, signal_number: int) -> None:
        self._stopped_by = signal_number
        if self._pipeline is not None:
            self._pipeline.stop()


def _reporting_signal(results: Pipeline, source: Source) -> Iterator[Result]:
    had_signal = True
    for result in results:
        if result.source.has_signal != had_signal:
            had_signal = result.source.has_signal
            change = "the signal is back" if had_signal else "no signal"
            say(f"{source.name}: {change} at {result.time_s:.1f} s.")
        yield result


def _describe(source: Source, summary: dict[str, Any]) -> str:
    frames = "1 frame" if summary["frames_out"] == 1 else f"{summary['frames_out']} frames"
    dropped = f", {summary['dropped']} dropped" if source.live else ""
    pace = f" at {summary['fps']:.1f} fps" if summary["fps"] else ""
    return f"{source.name}: {frames}{pace} on {summary['engine']}{dropped}."
