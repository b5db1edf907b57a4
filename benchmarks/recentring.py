"""Does the polar pathway gain from being centred on the last frame's vanishing point?

python -m benchmarks.recentring FOLDER, where the labelled frames in FOLDER are consecutive.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument

import rtseg
import rtseg_engines
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.labelled.scores import dice
from rtseg.result import full_mask
from rtseg.segmentation.model import Model
from rtseg.segmentation.pathways import predict
from rtseg.views.warps import warps_for
from rtseg_apps.command import run_command


def recentring(
    folder: Annotated[Path, Argument(description="Consecutive frames.")],
) -> None:
    frames = list(read_frames(find_pairs([folder])))
    model = Model.load()
    engine = rtseg_engines.load(model.network, "cpu")
    point, scores = None, []
    for frame, result in zip(frames, rtseg.stream(each.picture for each in frames), strict=True):
        if point and result.prediction and frame.mask.any():
            warps = warps_for(result.field, model.size, model.layout, point)
            centred = result.prediction
            both = centred, predict(engine, centred.rect_view, warps, centred.rect_share)
            masks = [full_mask(each.polar, result.field, *frame.mask.shape[::-1]) for each in both]
            scores.append([dice(mask, frame.mask) for mask in masks])
        point = next((tool.vanishing_point for tool in result.tools if tool.vanishing_point), None)
    centred, recentred = np.mean(scores, axis=0)
    print(f"{len(scores)} frames: Dice {centred:.3f} centred, {recentred:.3f} about the point")


run_command(recentring)
