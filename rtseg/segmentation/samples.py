"""What engines are checked on. Noise would not do: a network finds nothing in it, and so does an
engine that is broken."""

from contextlib import closing
from functools import cache
from threading import Event

from rtseg.arrays import Floats
from rtseg.sample import sample_video
from rtseg.segmentation.pathways import batch_of
from rtseg.video.frame import Frame
from rtseg.video.sources import SourceOptions, open_source
from rtseg.views.field_finder import find_field
from rtseg.views.warps import PolarLayout, warps_for

SAMPLE_EVERY = 60  # frames


@cache
def sample_frames() -> list[Frame]:
    with closing(open_source(sample_video(), SourceOptions(every=SAMPLE_EVERY))) as source:
        return list(source.frames(Event()))


def sample_batches(size: int, layout: PolarLayout) -> list[tuple[Floats]]:
    batches = []
    for frame in sample_frames():
        field = find_field(frame)
        rect = frame.scaled(field.box, size, size)
        batches.append((batch_of(rect, warps_for(field, size, layout)),))
    return batches
