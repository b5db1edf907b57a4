"""rtseg-eval"""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rtseg.errors import InputError
from rtseg.table import Table
from rtseg.writable import make_room_for
from rtseg_apps.command import run_command, say, track
from rtseg_apps.options import ToolValues

if TYPE_CHECKING:
    from rtseg.evaluation.report import Section


def evaluate(
    data: Annotated[
        list[Path] | None, Argument(description="Folders of pictures and masks.")
    ] = None,
    report: Annotated[
        Path | None, Option(description="Write a self-contained HTML report.")
    ] = None,
    flicker: Annotated[
        list[Path] | None,
        Option(description="Measure how steady masks and points are on this video; repeatable."),
    ] = None,
    model: Annotated[
        Path | None, Option(description="A model folder; by default the shipped one.")
    ] = None,
    engine: Annotated[str, Option(description="As for rtseg-run.")] = "auto",
    tool_values: ToolValues = None,
    vanishing_points: Annotated[
        bool,
        Option("--vanishing-points", description="Score the three methods on synthetic tools."),
    ] = False,
    count: Annotated[int, Option(ge=1, description="Synthetic pictures in each set.")] = 1000,
    seed: Annotated[int, Option(ge=0, description="Of the synthetic pictures.")] = 0,
    conic_model: Annotated[Path | None, Option(description="A conic network of your own.")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", description="Replace an existing report.")
    ] = False,
) -> None:
    """Score masks on labelled frames, and vanishing points on synthetic tools."""
    from rtseg import stream
    from rtseg.evaluation.flicker import flicker_tables
    from rtseg.evaluation.report import page

    if not (data or flicker or vanishing_points):
        raise InputError("Nothing to score: name a folder of pictures and masks, or see --help.")
    if model and not (data or flicker):
        say("--model is not scored: for that, name a folder or add --flicker.")
    if conic_model and not (flicker or vanishing_points):
        say("--conic-model is not scored: for that, add --vanishing-points or --flicker.")
    if report:
        _check_report(report, overwrite)
        make_room_for(report)  # a bad path fails before the long work
    for video in flicker or ():
        _check_footage(video)
    sections: list[Section] = []

    def add(*new: Section) -> None:
        """Tables are printed as they come, so that a later failure does not lose them."""
        sections.extend(new)
        for section in new:
            if isinstance(section, Table):
                print(section.text())

    if data:
        add(*_segmentation(data, model, engine, tool_values, plots=report is not None))
    if flicker:
        track_video = partial(
            stream, engine=engine, model=model, conic_model=conic_model, sequence=True
        )
        add(*flicker_tables({str(video): track_video(video) for video in flicker}))
    if vanishing_points:
        from rtseg.evaluation.vanishing import vanishing_report

        add(*vanishing_report(count, seed, report is not None, conic_model, track))
    if report:
        from importlib.metadata import version

        note = f"rtseg {version('rtseg')}. Segmentation model: {model or 'the shipped one'}."
        if conic_model:
            note += f" Conic network: {conic_model}."
        report.write_text(page("rtseg evaluation", sections, note), "utf-8", "backslashreplace")
        say(f"Wrote {report}.")


def _check_report(report: Path, overwrite: bool) -> None:
    from rtseg.video.folders import PICTURE_SUFFIXES, VIDEO_SUFFIXES

    if report.suffix.lower() in PICTURE_SUFFIXES | VIDEO_SUFFIXES:  # it may be one of the inputs
        raise InputError(f"{report} names a picture or a video: end the report's name in .html.")
    if report.is_dir():
        raise InputError(f"{report} is a folder: give --report a file, such as report.html.")
    if report.exists() and not overwrite:
        raise InputError(f"{report} exists: choose another name, or add --overwrite.")
    if find_spec("matplotlib") is None:
        raise InputError("--report needs the train extra: in the checkout, pip install '.[train]'.")


def _check_footage(video: Path) -> None:
    from rtseg.labelled.folders import refuse
    from rtseg.labelled.names import MASK_ENDING
    from rtseg.video.folders import is_picture
    from rtseg.video.sources import open_source

    source = open_source(video)
    source.close()
    pictures = filter(is_picture, source.files)
    if masks := [path for path in pictures if MASK_ENDING.search(path.stem.lower())]:
        fix = "Give --flicker a folder of pictures alone, or a video file."
        raise refuse("These masks would be taken for frames", masks, fix)


def _segmentation(
    data: list[Path], model: Path | None, engine: str, tool_values: str | None, plots: bool
) -> list[Section]:
    from rtseg import Segmenter
    from rtseg.evaluation.marks import mark_frames
    from rtseg.evaluation.tables import segmentation_tables
    from rtseg.labelled.folders import find_pairs
    from rtseg.labelled.frames import read_frames

    pairs = find_pairs(data)
    segmenter = Segmenter(engine, model=model)
    marks = mark_frames(track(read_frames(pairs, tool_values), "Scoring", len(pairs)), segmenter)
    if not plots:
        return [*segmentation_tables(marks)]
    from rtseg.evaluation.plots import segmentation_plots

    return [*segmentation_tables(marks), *segmentation_plots(marks)]


def main() -> None:
    run_command(evaluate)
