"""How far is a predicted mask's vanishing point from the labelled mask's, at each confidence?

python -m benchmarks.confidence FOLDER, where FOLDER holds labelled frames.
"""

import math
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument

import rtseg
from rtseg.evaluation.angles import change_deg, median_and_tail
from rtseg.labelled.folders import find_pairs
from rtseg.labelled.frames import read_frames
from rtseg.table import Table
from rtseg_apps.command import run_command

TRUSTED = 0.8  # the confidence that a labelled tool needs, to stand for the truth
SAME_TIP = 0.15  # of the picture's width
BAND = 0.2


def confidence(folder: Annotated[Path, Argument(description="Labelled frames.")]) -> None:
    segmenter, bands = rtseg.Segmenter(), defaultdict(list)
    for frame in read_frames(find_pairs([folder])):
        height, width = frame.mask.shape
        result = segmenter.segment(frame.picture)
        for labelled in rtseg.find_tools(frame.mask, result.field.visible(width, height)):
            distances = [math.dist(tool.tip, labelled.tip) / width for tool in result.tools]
            if labelled.confidence >= TRUSTED and min(distances, default=1) < SAME_TIP:
                found = result.tools[np.argmin(distances)]
                bands[int(found.confidence / BAND)] += change_deg(labelled, found, width, height)

    rows = [
        (
            f"{band * BAND:.1f}–{(band + 1) * BAND:.1f}",
            str(len(angles)),
            f"{np.mean(np.less(angles, 5)):.0%}",
            median_and_tail(angles),
        )
        for band, angles in sorted(bands.items(), reverse=True)
        if angles
    ]
    header = ["Confidence on the predicted mask", "Tools", "Within 5°", "Degrees apart"]
    print(Table(str(folder), header, rows).text())


run_command(confidence)
