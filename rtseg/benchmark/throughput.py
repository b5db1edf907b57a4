"""Time the whole pipeline on a source, over repeats."""

import platform
from collections.abc import Sequence
from statistics import median
from typing import Any

from rtseg.benchmark.timing import peak_memory_mb, processor_name
from rtseg.errors import InputError
from rtseg.pipeline import Pipeline
from rtseg.segmentation.segmenter import Segmenter
from rtseg.video.cores import usable_cores
from rtseg.video.sources import Source

WARM_UP_FRAMES = 20

Summary = dict[str, Any]


def run_once(source: Source, segmenter: Segmenter, max_frames: int) -> Summary:
    with Pipeline(source, segmenter, max_frames) as pipeline:
        sizes = {(result.source.width, result.source.height) for result in pipeline}
    summary = pipeline.summary()
    if summary["frames_out"] < 2:
        raise InputError(f"{source.name} has too few frames to time: give a video or a folder.")
    return {"source": source.name, "size": max(sizes), **summary}


def report(runs: Sequence[Summary]) -> Summary:
    """The median of each figure over `runs`, except that drops are summed."""
    return {
        "machine": f"{processor_name()}, {usable_cores()} cores, {platform.system()}",
        **{key: runs[0][key] for key in ("source", "size", "engine")},
        "fps": median(run["fps"] for run in runs),
        "dropped": sum(run["dropped"] for run in runs),
        "latency_ms": _medians([run["latency_ms"] for run in runs]),
        "stages_ms": _medians([run["stages_ms"] for run in runs]),
        "peak_memory_mb": peak_memory_mb(),
        "runs": list(runs),
    }


def _medians(figures: Sequence[dict[str, float]]) -> dict[str, float]:
    return {key: median(each[key] for each in figures if key in each) for key in figures[0]}
