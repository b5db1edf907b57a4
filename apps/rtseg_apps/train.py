"""rtseg-train"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from rtseg.errors import InputError
from rtseg_apps.command import counting, run_command, say, track
from rtseg_apps.memory import reuse_memory
from rtseg_apps.options import ToolValues


def train(
    out: Annotated[Path, Option(description="The model folder to write.")],
    data: Annotated[
        list[Path] | None, Argument(description="Folders of pictures and masks.")
    ] = None,
    preset: Annotated[
        Literal["finetune", "long", "broaden", "fresh", "slim", "paper", "conic"],
        Option(
            description="finetune: start from a model. "
            "long: the same, for thousands of frames and hours. "
            "broaden: teach a model grey, dyed and bench-top scenes, and keep its other answers. "
            "fresh: from ImageNet weights, which it downloads. "
            "slim: prune a fresh --model to the shipped one's speed. "
            "paper: the two published U-Nets. conic: the vanishing-point network, from no data."
        ),
    ] = "finetune",
    model: Annotated[
        Path | None, Option(description="The model to fine-tune; by default the shipped one.")
    ] = None,
    tool_values: ToolValues = None,
    steps: Annotated[int | None, Option(ge=0, description="By default the preset's.")] = None,
    learning_rate: Annotated[
        float | None, Option(ge=0, description="By default the preset's.")
    ] = None,
    size: Annotated[
        int | None, Option(description="The side of each view, a multiple of 32.")
    ] = None,
    keep: Annotated[
        float | None,
        Option(
            ge=0,
            le=1,
            description="The share of the starting weights to average back in, so that other "
            "scenes are not forgotten; by default 0.5 under finetune, and else 0.",
        ),
    ] = None,
    hold_out: Annotated[
        float, Option(ge=0, le=0.5, description="The share of frames kept back for the selectors.")
    ] = 0.15,
    hold_video: Annotated[
        list[str] | None,
        Option(description="Keep back this video instead; a pattern, and repeatable."),
    ] = None,
    seed: Annotated[int, Option(ge=0, description="Of every random draw.")] = 0,
    overwrite: Annotated[
        bool, Option("--overwrite", description="Replace a model in --out.")
    ] = False,
) -> None:
    """Fit a model to labelled frames. After a kill, the same command resumes."""
    from rtseg.model_folder import CARD
    from rtseg.segmentation.model import SIZES, Model
    from rtseg.training import trainer
    from rtseg.training.recipe import recipe_for

    if out.is_file():
        raise InputError(f"{out} is a file: give --out a folder.")
    if (out / CARD).exists() and not overwrite:
        raise InputError(f"{out} already holds a model: choose another folder, or add --overwrite.")
    if keep and preset not in ("finetune", "long", "broaden"):
        raise InputError(f"--preset {preset} has no starting weights to --keep: drop one of them.")
    if preset == "conic":
        if data or model or size or learning_rate is not None:
            raise InputError("--preset conic makes its own data: give only --steps and --seed.")
        _train_conic(out, seed, steps)
        return
    if not data:
        raise InputError("No data: name a folder of pictures and masks.")
    if size is not None and size not in SIZES:
        raise InputError(f"--size {size} will not do: give a multiple of 32, up to {SIZES[-1]}.")
    start = Model.load(model) if preset in ("finetune", "long", "broaden", "slim") else None
    if model and not start:
        raise InputError(f"--preset {preset} starts afresh: drop it, or drop --model.")
    recipe = recipe_for(preset, start.card if start else None)
    if recipe.foreign and size not in (None, recipe.size):
        raise InputError("--preset broaden keeps a model's answers at its own size: drop --size.")
    recipe = replace(
        recipe,
        steps=recipe.steps if steps is None else steps,
        learning_rate=recipe.learning_rate if learning_rate is None else learning_rate,
        size=size or recipe.size,
        keep=recipe.keep if keep is None else keep,
        hold_out=hold_out,
        held_videos=tuple(hold_video or ()),
        seed=seed,
    )
    trainer.train(trainer.Job(data, out, recipe, start, tool_values), track, say)
    say(f"Wrote {out}. Use it with --model.")


def _train_conic(out: Path, seed: int, steps: int | None) -> None:
    from rtseg.training.conic import DEFAULT_STEPS, train_conic

    steps = DEFAULT_STEPS if steps is None else steps
    with counting("Training", steps) as count:
        train_conic(out, seed, steps, lambda step, _: count(step), say=say)
    say(f"Wrote {out}. Use it with --conic-model.")


def main() -> None:
    reuse_memory()
    run_command(train)
