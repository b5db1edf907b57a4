"""Run the cases, and print their table."""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from benchmarks import cases, commands
from benchmarks.inputs import Inputs
from benchmarks.peers import CORES, peers
from rtseg.benchmark.timing import processor_name
from rtseg.errors import InputError, RunError
from rtseg.sample import sample_video
from rtseg.table import Table
from rtseg_apps.command import run_command, say

CASES = {
    case.__name__: case
    for case in [
        *(peers, cases.live, cases.cores, cases.start, cases.library, cases.memory),
        *(cases.outputs, cases.formats, cases.pictures, cases.seeking, cases.learning),
    ]
}


def benchmark(
    source: Annotated[Path | None, Option(description="The video to make all inputs from.")] = None,
    only: Annotated[
        list[str] | None, Option(description=f"Of {', '.join(CASES)}; repeatable.")
    ] = None,
    scale: Annotated[
        float, Option(ge=0.001, description="Multiplies every count of frames.")
    ] = 1.0,
) -> None:
    """Time every interface of rtseg."""
    if unknown := set(only or ()) - set(CASES):
        raise InputError(f"No case is named {unknown.pop()}: choose from {', '.join(CASES)}.")
    source = source or sample_video()
    inputs, rows, failed = Inputs(source, scale), [], []
    commands.run("rtseg-build-engines")
    for name in only or CASES:
        start_s = time.perf_counter()
        try:
            for row in CASES[name](inputs):
                say(": ".join(row))
                rows.append(row)
        except RuntimeError as error:  # the other cases are still worth having
            say(str(error))
            failed.append(name)
        say(f"({name} took {time.perf_counter() - start_s:.0f} s)")
    title = f"{source.name} on {CORES} cores of {processor_name()}"
    print(Table(title, ["Work", "Result"], rows).text())
    if failed:
        raise RunError(f"These cases failed: {', '.join(failed)}.")


run_command(benchmark)
