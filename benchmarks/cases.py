"""Each case gives rows of the table: the work, and its result."""

import os
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import rtseg
from benchmarks.commands import ROUNDS, Outcome, run, segment
from benchmarks.inputs import FULL_HD, Inputs, five_tools, speckled
from rtseg.benchmark.timing import median_ms
from rtseg.pipeline import Pipeline
from rtseg.video.sources import SourceOptions, open_source
from rtseg_apps.viewer.playback import Playback, Transport

Rows = Iterator[tuple[str, str]]


def live(inputs: Inputs) -> Rows:
    options = ["--realtime", "--record", "out.mp4", "--quit-at-end"]
    viewed = [segment(inputs.video(360), *options, command="rtseg-view") for _ in range(ROUNDS)]
    yield "`rtseg-view --realtime --record`, 1080p at 30 fps", _delay(viewed)
    headless = [segment(inputs.video(720, rate=60), "--realtime") for _ in range(ROUNDS)]
    yield "`rtseg-run --realtime`, 1080p at 60 fps", _delay(headless)


def cores(inputs: Inputs) -> Rows:
    video, usable = inputs.video(480), sorted(os.sched_getaffinity(0))
    for count in (2**power for power in range(len(usable).bit_length())):
        os.sched_setaffinity(0, usable[:count])  # which the command inherits
        try:
            outcome = segment(video)
        finally:
            os.sched_setaffinity(0, usable)
        yield f"`rtseg-run`, 1080p, on {count} of {len(usable)} cores", _pace(outcome)


def start(inputs: Inputs) -> Rows:
    line = ["--source", inputs.video(120), "--max-frames", 1]
    seconds = median(run("rtseg-run", *line).seconds for _ in range(inputs.count(5)))
    yield "`rtseg-run --max-frames 1`, engine cached", f"{seconds:.2f} s from start to exit"


def library(inputs: Inputs) -> Rows:
    """`Segmenter.segment` remembers nothing, but its warps are cached: so each field differs."""
    arrays = [
        np.roll(rgb, 8 * index, axis=1) * (np.arange(FULL_HD[0]) >= 8 * index)[:, None]
        for index, rgb in enumerate(inputs.arrays(FULL_HD, 24))
    ]
    call_ms = median_ms(rtseg.Segmenter().segment, arrays, 2 * inputs.scale)
    yield "`Segmenter.segment`, unrelated 1080p arrays", f"{call_ms:.1f} ms"
    for name, mask in [("five tools", five_tools()), ("a speckled mask", speckled())]:
        call_ms = median_ms(rtseg.find_tools, [mask], inputs.scale)
        found = len(rtseg.find_tools(mask))
        yield f"`find_tools`, 1080p, {name}", f"{call_ms:.1f} ms, {found} found"


def memory(inputs: Inputs) -> Rows:
    outcome = segment(inputs.video(2400))
    early_mb, frames = outcome.peaks_mb[len(outcome.peaks_mb) // 4], outcome.summary["frames_out"]
    result = f"{outcome.peaks_mb[-1]:.0f} MB; {early_mb:.0f} MB a quarter of the way in"
    yield f"Peak memory of `rtseg-run`, {frames:,} frames of 1080p", result


def outputs(inputs: Inputs) -> Rows:
    for option, name in [("--masks", "masks"), ("--record", "out.mp4")]:
        yield f"`rtseg-run {option}`, 1080p", _pace(segment(inputs.video(720), option, name))


def formats(inputs: Inputs) -> Rows:
    yield "`rtseg-run`, 480p", _pace(segment(inputs.video(720, (854, 480))))
    yield "`rtseg-run`, 4K", _pace(segment(inputs.video(480, (3840, 2160))))
    yield "`rtseg-run`, 1080p HEVC", _pace(segment(inputs.video(480, codec="hevc")))


def pictures(inputs: Inputs) -> Rows:
    outcome = segment(inputs.pictures(10_000))
    yield f"`rtseg-run`, {outcome.summary['frames_out']:,} JPEG files of 480p", _pace(outcome)


def seeking(inputs: Inputs) -> Rows:
    """The viewer's own playback, paused, without its window."""
    reopen = partial(open_source, inputs.video(2400))
    transport = Transport(source := reopen())
    transport.set_playing(False)
    playback = Playback(source, lambda at_s: reopen(SourceOptions(start_s=at_s)), transport)
    waits_ms = []
    with Pipeline(playback, rtseg.Segmenter()) as pipeline:
        results = iter(pipeline)
        transport.step()
        next(results)
        for share in np.random.default_rng(0).uniform(0, 0.8, inputs.count(20)):
            start_s = time.perf_counter()
            transport.seek(share * transport.duration_s)
            next(results)
            waits_ms.append(1000 * (time.perf_counter() - start_s))
    result = f"{median(waits_ms):.0f} ms; at worst {max(waits_ms):.0f} ms"
    yield "Seeking in the viewer, 1080p, to the frame's result", result


def learning(inputs: Inputs) -> Rows:
    count, steps = max(inputs.count(100), 20), inputs.count(40)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder)
        yield f"`rtseg-synth`, {count} pictures", _cost(run("rtseg-synth", data, "--count", count))
        yield "`rtseg-eval` on them", _cost(run("rtseg-eval", data))
        trained = run("rtseg-train", data, "--out", "model", "--steps", steps)
        yield f"`rtseg-train` on them, {steps} steps", _cost(trained)


def _cost(outcome: Outcome) -> str:
    return f"{outcome.seconds:.1f} s from start to exit, {outcome.peaks_mb[-1]:.0f} MB"


def _pace(outcome: Outcome) -> str:
    return f"{outcome.summary['fps']:.1f} fps, {outcome.peaks_mb[-1]:.0f} MB"


def _delay(outcomes: list[Outcome]) -> str:
    """A frame that an output lacks counts as dropped."""
    runs = [outcome.summary for outcome in outcomes]
    dropped = sum(each["dropped"] + max(each["not_written"].values()) for each in runs)
    p50, p99 = ([each["latency_ms"][name] for each in runs] for name in ("p50", "p99"))
    return (
        f"{dropped} of {sum(each['frames_in'] for each in runs):,} dropped; "
        f"p50 {median(p50):.1f} ms, p99 {median(p99):.1f} ms ({min(p99):.1f} to {max(p99):.1f})"
    )
