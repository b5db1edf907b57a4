"""rtseg-synth: render test data with exact truth."""

import itertools
import math
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from rtseg.errors import InputError
from rtseg.writable import make_writable
from rtseg_apps.command import run_command, say, track
from rtseg_apps.options import parse_size

SIDE_LIMITS_PX = (64, 4096)
OUTPUTS = ("images", "masks", "truth", "clip.mp4")


class Kind(Enum):
    shaded = "shaded"
    clip = "clip"
    perspective = "perspective"
    moving = "moving"
    unjointed = "unjointed"
    occluded = "occluded"
    jointed = "jointed"


DEFAULT_SIZES = {Kind.shaded: "448x256", Kind.clip: "1280x720"}
PUBLISHED = (Kind.unjointed, Kind.occluded, Kind.jointed)
KIND_HELP = (
    "shaded: a new scene in each picture. clip: one looping video. perspective, moving: "
    "silhouettes of 3D tools. unjointed, occluded, jointed: the published flat silhouettes."
)
SIZE_HELP = "WIDTHxHEIGHT. By default 448x256 shaded, 1280x720 for a clip, and otherwise 256x256."


def synth(
    folder: Annotated[Path, typer.Argument(description="Where to write. Nothing is overwritten.")],
    kind: Annotated[Kind, typer.Option(description=KIND_HELP, metavar="NAME")] = Kind.shaded,
    count: Annotated[int, typer.Option(ge=1, le=999_999, description="Pictures or frames.")] = 200,
    seed: Annotated[int, typer.Option(ge=0, description="The same seed gives the same data.")] = 0,
    size: Annotated[str | None, typer.Option(description=SIZE_HELP)] = None,
    tools: Annotated[int, typer.Option(ge=1, le=4, description="How many tools.")] = 1,
    wrists: Annotated[float, typer.Option(ge=0, le=1, description="The share with a wrist.")] = 0.0,
    crossing: Annotated[
        bool, typer.Option("--crossing", description="Make the tools cross.")
    ] = False,
    roughness: Annotated[
        float, typer.Option(ge=0, le=20, description="Of outlines, in pixels.")
    ] = 0.0,
    occluders: Annotated[int, typer.Option(ge=0, le=20, description="Lumps over the tools.")] = 0,
) -> None:
    """Render tools with their true masks, tips and vanishing points.

    The options from --tools on need --kind perspective or --kind moving.
    """
    from rtseg.synth import datasets
    from rtseg.synth.camera import Camera
    from rtseg.synth.silhouettes import SceneOptions

    camera = Camera(*_checked_size(size or DEFAULT_SIZES.get(kind, "256x256"), kind))
    options = SceneOptions(tools, wrists, crossing, roughness, occluders, camera)
    if kind not in (Kind.perspective, Kind.moving) and options != SceneOptions(camera=camera):
        raise InputError(
            "--tools, --wrists, --crossing, --roughness and --occluders need "
            "--kind perspective or --kind moving."
        )
    if math.isnan(wrists + roughness):
        raise InputError("--wrists and --roughness take numbers.")
    _prepare(folder)
    match kind:
        case Kind.shaded:
            frames = datasets.shaded_frames(camera, seed)
        case Kind.clip:
            frames = datasets.clip_frames(camera, seed, count)
        case Kind.perspective:
            frames = datasets.perspective_frames(options, seed)
        case Kind.moving:
            frames = datasets.moving_frames(options, seed)
        case _:
            frames = datasets.published_frames(kind.value, seed)
    wanted = track(itertools.islice(frames, count), "Rendering", count)
    if kind is Kind.clip:
        datasets.write_clip(folder, wanted, camera)
    else:
        datasets.write_pictures(folder, wanted)
    say(f"Wrote {count} frames and their truth to {folder}")


def _checked_size(text: str, kind: Kind) -> tuple[int, int]:
    least, most = SIDE_LIMITS_PX
    width, height = parse_size(text)
    if kind in PUBLISHED and (width, height) != (256, 256):
        raise InputError("The published sets are 256x256: leave out --size.")
    if not least <= min(width, height) <= max(width, height) <= min(most, 3 * min(width, height)):
        raise InputError(
            f"Cannot render {text}: keep both sides from {least} to {most} pixels, "
            "and neither over three times the other."
        )
    if kind is Kind.clip and (width % 2 or height % 2):
        raise InputError(f"Cannot encode a {text} clip: make both sides even.")
    return width, height


def _prepare(folder: Path) -> None:
    make_writable(folder)
    for name in OUTPUTS:
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists: remove it, or name another folder.")


def main() -> None:
    run_command(synth)
