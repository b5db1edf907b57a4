"""How does a model do on scenes that show no red tissue?

python -m benchmarks.foreign FOLDER [--backdrops PHOTOS], where FOLDER holds labelled frames.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
from typer import Argument, Option

import rtseg
from rtseg.arrays import Picture
from rtseg.evaluation.marks import mark_frames
from rtseg.evaluation.tables import group_means
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import LabelledFrame, read_frames
from rtseg.table import Table
from rtseg.training.false_colour import fluorescing, turning_hue
from rtseg.training.spoil import saturating
from rtseg.video.pictures import read_picture
from rtseg_apps.command import run_command


def foreign(
    folder: Annotated[Path, Argument(description="Labelled frames.")],
    backdrops: Annotated[
        Path | None, Option(description="A folder of .jpg photographs to paste the tools over.")
    ] = None,
    model: Annotated[Path | None, Option(description="By default the shipped one.")] = None,
) -> None:
    rng = np.random.default_rng(0)

    def grey(frame: LabelledFrame) -> Picture:
        return cv2.transform(frame.picture, saturating(0))

    looks: dict[str, Callable[[LabelledFrame], Picture]] = {
        "grey": grey,
        "grey, with a glow": lambda f: fluorescing(grey(f), f.mask * np.uint8(255), rng),
        "green": lambda f: cv2.transform(f.picture, turning_hue(-120)),
        "blue": lambda f: cv2.transform(f.picture, turning_hue(150)),
    }
    if backdrops:
        if not (paths := sorted(backdrops.glob("*.jpg"))):
            raise rtseg.InputError(f"{backdrops} holds no .jpg file.")
        photos = cycle(map(read_picture, paths))
        looks["over photographs"] = lambda frame: _over(next(photos), frame)

    segmenter, pairs, rows = rtseg.Segmenter(model=model), find_pairs([folder]), []
    for name, look in looks.items():
        marks = mark_frames((replace(f, picture=look(f)) for f in read_frames(pairs)), segmenter)
        means = group_means([mark for mark in marks if mark.has_tool], "auto")
        alarms = sum(mark.is_false_alarm("auto") for mark in marks)
        rows.append([name, f"{np.mean(means):.2f}", f"{min(means):.2f}", str(alarms)])
    print(Table(str(folder), ["Scene", "Mean Dice", "Worst group", "False alarms"], rows).text())


def _over(photo: Picture, frame: LabelledFrame) -> Picture:
    backdrop = cv2.resize(photo, frame.mask.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.where(frame.mask[..., None], frame.picture, backdrop)


run_command(foreign)
