"""The options that commands share. The library is imported only on use."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Option

from rtseg.errors import InputError

if TYPE_CHECKING:
    from rtseg.outputs.outputs import OutputOptions
    from rtseg.segmentation.segmenter import Segmenter
    from rtseg.video.sources import SourceOptions

ToolValues = Annotated[
    str | None,
    Option(description="The mask values or colours that mean tool, such as 1,2 or '#00ff00'."),
]


def _list_devices(wanted: bool) -> None:
    if wanted:
        from rtseg.video.devices import describe_devices

        print(describe_devices())
        raise typer.Exit


def _option(text: str, metavar: str | None = None, **more: Any) -> Any:
    return Option(description=text, metavar=metavar, **more)


Size = Annotated[str | None, _option("A capture device's picture size.", "WxH")]
Rate = Annotated[
    float | None, _option("Frames a second of a capture device, pictures or raw video.", "FPS")
]
Format = Annotated[
    str | None, _option("A capture device's format, such as mjpeg or yuyv422.", "NAME")
]


@dataclass(frozen=True)
class SharedOptions:
    """Those of `rtseg-run` and `rtseg-view`."""

    source: Annotated[
        str | None,
        _option(
            "A video, a picture, a folder of either, a capture device (index, path or name), "
            "a URL, or - for standard input.",
            "S",
        ),
    ] = None
    realtime: Annotated[
        bool,
        Option(
            "--realtime",
            description="Treat a file or pipe as a camera: keep its pace, drop when late.",
        ),
    ] = False
    every: Annotated[int, _option("Take one frame in N.", "N", ge=1)] = 1
    max_frames: Annotated[int | None, _option("Stop after N frames.", "N", ge=1)] = None
    sequence: Annotated[
        bool,
        Option(
            "--sequence", description="A folder's pictures are one video: track tools through them."
        ),
    ] = False
    stereo: Annotated[
        Literal["side-by-side", "side-by-side-half", "stacked", "stacked-half", "rows"] | None,
        _option("The stereo layout; the left eye is used. In -half layouts it is squeezed."),
    ] = None
    deinterlace: Annotated[
        bool,
        Option("--deinterlace", description="For interlaced video that is not marked as such."),
    ] = False
    list_devices: Annotated[
        bool,
        Option(
            "--list-devices",
            description="Show the capture devices and their modes, and exit.",
            callback=_list_devices,
            is_eager=True,
        ),
    ] = False
    size: Size = None
    rate: Rate = None
    format: Format = None

    record: Annotated[
        Path | None, _option("Write the annotated video: .mp4, .mov or .mkv.", "F")
    ] = None
    record_clean: Annotated[
        Path | None, _option("Write the video with nothing drawn on it.", "F")
    ] = None
    blank_border: Annotated[
        bool,
        Option(
            "--blank-border", description="In recordings, black out all outside the field of view."
        ),
    ] = False
    results: Annotated[Path | None, _option("Write each frame's tools: .jsonl or .csv.", "F")] = (
        None
    )
    masks: Annotated[Path | None, _option("Write a 0/255 PNG for each frame.", "DIR")] = None
    summary: Annotated[Path | None, _option("Write the run's figures as JSON.", "F")] = None
    overwrite: Annotated[bool, Option("--overwrite", description="Replace existing outputs.")] = (
        False
    )

    field: Annotated[
        str | None,
        _option("Set the field of view: circle:X,Y,RADIUS or rect:X,Y,WIDTH,HEIGHT.", "SHAPE"),
    ] = None
    calibration: Annotated[
        Path | None, _option("The camera's calibration, for tool directions in 3D.", "F")
    ] = None
    model: Annotated[
        Path | None, _option("A model folder, in place of the shipped one.", "DIR")
    ] = None
    conic_model: Annotated[
        Path | None, _option("A vanishing-point network, in place of the shipped one.", "DIR")
    ] = None
    engine: Annotated[
        Literal["auto", "tensorrt", "cuda", "cpu", "torch"], _option("What runs the network.")
    ] = "auto"
    selector: Annotated[
        Literal["auto", "features", "cnn", "rect", "polar", "blend"],
        _option("How each frame's pathway is picked, or a fixed pathway."),
    ] = "auto"
    vp: Annotated[
        Literal["conic", "lines", "triangle"], _option("How vanishing points are found.")
    ] = "conic"

    def source_options(self) -> SourceOptions:
        from rtseg.video.sources import SourceOptions

        return SourceOptions(
            realtime=self.realtime,
            every=self.every,
            sequence=self.sequence,
            stereo=self.stereo,
            deinterlace=self.deinterlace,
            size=None if self.size is None else parse_size(self.size),
            rate=self.rate,
            format=self.format,
        )

    def output_options(self) -> OutputOptions:
        from rtseg.outputs.outputs import OutputOptions

        return OutputOptions(
            **{each.name: getattr(self, each.name) for each in fields(OutputOptions)}
        )

    def segmenter(self) -> Segmenter:
        from rtseg.segmentation.segmenter import Segmenter
        from rtseg.video.cores import tune_process

        tune_process()
        return Segmenter(
            self.engine,
            self.selector,
            model=self.model,
            vp=self.vp,
            field=self.field,
            calibration=self.calibration,
            conic_model=self.conic_model,
        )


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Make a Typer command of `command(options: SharedOptions, *, its_own_options)`."""
    shared = inspect.signature(SharedOptions).parameters
    _, *own = inspect.signature(command).parameters.values()

    def wrapped(**values: Any) -> None:
        command(SharedOptions(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*shared.values(), *own]
    wrapped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    wrapped.__doc__ = command.__doc__
    return wrapped


def parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,5})\s*[xX×]\s*(\d{1,5})\s*", text)
    if match is None:
        raise InputError(f"Cannot read the size {text!r}: give it like 1920x1080.")
    return int(match[1]), int(match[2])
