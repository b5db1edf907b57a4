"""`rtseg-build-engines`: compile, verify, time and cache."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from rtseg.errors import InputError, RunError
from rtseg.table import Table
from rtseg_apps.command import passing_progress_bar, run_command, say
from rtseg_engines import EngineError

if TYPE_CHECKING:
    from rtseg.benchmark.engines import Verdict


def build_engines(
    engine: Annotated[
        Literal["auto", "tensorrt", "cuda", "cpu"],
        Option(description="The engine to build; auto builds each one that this machine can run."),
    ] = "auto",
    model: Annotated[
        Path | None,
        Option(description="A model folder, in place of the shipped one.", metavar="DIR"),
    ] = None,
    show: Annotated[
        bool, Option("--list", description="Show the cached engines, and exit.")
    ] = False,
    clean: Annotated[
        bool, Option("--clean", description="Delete every cached engine, and exit.")
    ] = False,
) -> None:
    """Compile a model for this machine, compare it with plain torch, time it and cache it."""
    if (show or clean) and (engine != "auto" or model):
        raise InputError("--list and --clean cover the whole cache: drop --engine and --model.")
    if clean:
        _clean()
    if show:
        _list()
    if not (show or clean):
        _build(_engines_to_build(engine), model)


def _clean() -> None:
    from rtseg_engines import cache

    say(f"Deleted {cache.clean()} engines from {cache.folder()}.")


def _list() -> None:
    from rtseg_engines import cache

    rows = []
    for entry in cache.entries():
        status = entry.path.stat()
        built = time.strftime("%Y-%m-%d %H:%M", time.localtime(status.st_mtime))
        size = "damaged" if entry.read() is None else f"{status.st_size / 1e6:.1f} MB"
        rows.append([entry.network_name, entry.engine_name, size, built])
    title = f"{len(rows)} engines in {cache.folder()}"
    print(Table(title, ["Network", "Engine", "Size", "Built"], rows).text() if rows else title)


def _engines_to_build(choice: str) -> list[str]:
    from rtseg_engines.loading import COMPILED, obstacle

    if choice != "auto":
        if problem := obstacle(choice):
            raise EngineError(problem)
        return [choice]
    if obstacle("cuda"):
        say("No NVIDIA GPU is visible, so only the cpu engine is built.")
    elif problem := obstacle("tensorrt"):
        say(problem)
    return [name for name in reversed(COMPILED) if not obstacle(name)]  # the slowest build last


def _build(engines: list[str], folder: Path | None) -> None:
    """One engine's failure does not keep the others from being built."""
    from rtseg.benchmark.engines import examine, jobs
    from rtseg.segmentation.model import Model

    model = Model.load(folder)
    verdicts, failures = [], []
    with passing_progress_bar() as bar:
        task = bar.add_task("")
        for network, name in bar.track(jobs(model, engines), task_id=task):
            bar.update(task, description=f"{network.name} on {name}")
            try:
                verdicts.append(examine(model, network, name))
            except EngineError as error:
                failures.append(str(error))
    header = ["Network", "Engine", "Agreement with torch", "One call", "From a 1080p frame"]
    if verdicts:
        print(Table("Verified engines", header, [_row(each) for each in verdicts]).text())
    if failures:
        raise EngineError(" ".join(failures))
    if not_kept := next(filter(None, (verdict.engine.notice for verdict in verdicts)), None):
        raise RunError(not_kept)


def _row(verdict: Verdict) -> list[str]:
    network = verdict.engine.network
    return [
        network.name,
        verdict.engine.name,
        f"{network.measure.__name__} {verdict.agreement:.4f}",
        f"{verdict.call_ms:.2f} ms",
        "" if verdict.frame_ms is None else f"{verdict.frame_ms:.2f} ms",
    ]


def main() -> None:
    run_command(build_engines)
