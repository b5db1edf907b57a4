"""`rtseg-bench`: time the pipeline on this machine."""

import json
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from rtseg.errors import InputError
from rtseg.table import Table
from rtseg_apps.command import run_command, say, track
from rtseg_apps.options import Format, Rate, SharedOptions, Size


def bench(
    source: Annotated[
        str | None,
        Option(description="A video, folder or device; by default the bundled clip.", metavar="S"),
    ] = None,
    max_frames: Annotated[int, Option(ge=2, description="The most frames in one repeat.")] = 300,
    repeats: Annotated[int, Option(ge=1, description="Figures are medians over the repeats.")] = 3,
    realtime: Annotated[
        bool, Option("--realtime", description="Play at the source's pace, for a camera's latency.")
    ] = False,
    size: Size = None,
    rate: Rate = None,
    format: Format = None,
    engine: Annotated[str, Option(description="As in rtseg-run.", metavar="NAME")] = "auto",
    selector: Annotated[str, Option(description="As in rtseg-run.", metavar="NAME")] = "auto",
    vp: Annotated[str, Option(description="As in rtseg-run.", metavar="NAME")] = "conic",
    model: Annotated[Path | None, Option(description="As in rtseg-run.", metavar="DIR")] = None,
    json_path: Annotated[
        Path | None,
        Option("--json", description="Also write the figures, with every run.", metavar="F"),
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", description="Replace the JSON file.")] = False,
) -> None:
    """Measure throughput, latency, the time in each stage and peak memory, after a warm-up."""
    from rtseg.benchmark import throughput
    from rtseg.outputs.destinations import OutputOptions, prepare
    from rtseg.sample import sample_video
    from rtseg.segmentation.segmenter import Segmenter
    from rtseg.video.cores import tune_process
    from rtseg.video.sources import open_source

    if source == "-":
        raise InputError("Standard input cannot be read again for each repeat: give a file.")
    mode = SharedOptions(realtime=realtime, size=size, rate=rate, format=format).source_options()
    reopen = partial(open_source, source or sample_video(), mode)
    with closing(reopen()) as opened:
        prepare(OutputOptions(summary=json_path, overwrite=overwrite), opened)
        tune_process()
        segmenter = Segmenter(engine, selector, model=model, vp=vp)
        throughput.run_once(opened, segmenter, min(max_frames, throughput.WARM_UP_FRAMES))
    rounds = track(range(repeats), "Timing", repeats)
    report = throughput.report(
        [throughput.run_once(reopen(), segmenter, max_frames) for _ in rounds]
    )
    print(_table(report).text())
    if segmenter.engine == "cpu" and "torch" in sys.modules:
        say("Peak memory includes building an engine: run this again once it is cached.")
    if json_path:
        json_path.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")


def _table(report: dict[str, Any]) -> Table:
    rates = [run["fps"] for run in report["runs"]]
    frames, memory_mb = report["runs"][0]["frames_in"], report["peak_memory_mb"]
    rows = [
        ("Size", "{}x{}".format(*report["size"])),
        ("Engine", report["engine"]),
        ("Frames", f"{len(rates)} x {frames}, {report['dropped']} dropped"),
        ("Throughput", f"{report['fps']:.1f} fps ({min(rates):.1f} to {max(rates):.1f})"),
        *[(f"Latency, {name}", f"{ms:.1f} ms") for name, ms in report["latency_ms"].items()],
        *[(f"Stage, {name}", f"{ms:.2f} ms") for name, ms in report["stages_ms"].items()],
        ("Peak memory", "not known" if memory_mb is None else f"{memory_mb:.0f} MB"),
    ]
    return Table(f"{report['source']} on {report['machine']}", ["Measure", "Result"], rows)


def main() -> None:
    run_command(bench)
