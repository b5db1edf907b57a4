from contextlib import closing
from threading import Event

import numpy as np
import pytest

from rtseg.outputs.outputs import OutputOptions, Outputs
from rtseg.result import Result
from rtseg.segmentation.prediction import Prediction
from rtseg.video.sources import SourceOptions, open_source
from rtseg.views.field import Field


@pytest.fixture
def result_of():
    """A result whose mask is the left half of the field of view."""

    def make(frame, tools=(), field=None):
        half = np.float32([[1] * 8 + [0] * 8] * 16)
        prediction = Prediction(None, None, half, half, half)
        field = field or Field.whole(frame.width, frame.height)
        return Result(frame, field, prediction, "rect", tools=tools, latency_ms=14.2)

    return make


@pytest.fixture
def write_outputs(result_of):
    def write(what, tools=(), field=None, every=1, **options):
        with (
            closing(open_source(what, SourceOptions(every=every))) as source,
            Outputs(OutputOptions(**options), source) as outputs,
        ):
            for frame in source.frames(Event()):
                outputs.write(result_of(frame, tools, field))

    return write
