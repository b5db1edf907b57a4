"""Frames with no masks, for a teacher to label."""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from threading import Event

import numpy as np

from rtseg.errors import InputError
from rtseg.labelled.folders import Pair
from rtseg.labelled.frames import LabelledFrame
from rtseg.video.sources import open_source

MOST_FRAMES = 1000  # of one source
VIDEO_STEP = 4  # closer frames are near copies


def read_unlabelled(path: Path) -> Iterator[LabelledFrame]:
    """Frames spread evenly over a video or a folder of pictures, with empty masks."""
    with closing(open_source(path)) as source:
        if source.live:
            raise InputError(f"{path} is live: give --unlabelled a video or a folder of pictures.")
        spread = -(-(source.frame_count or 0) // MOST_FRAMES)
        step = max(spread, 1 if path.is_dir() else VIDEO_STEP)
        for frame in islice(source.frames(Event()), 0, step * MOST_FRAMES, step):
            mask = np.zeros((frame.height, frame.width), bool)
            yield LabelledFrame(Pair(str(path), path, path), frame.rgb(), mask)
