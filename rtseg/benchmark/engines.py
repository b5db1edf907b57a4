"""Check and time a model's engines on frames of the bundled clip."""

from dataclasses import dataclass

import cv2

import rtseg_engines
from rtseg.benchmark.timing import median_ms
from rtseg.segmentation.model import Model
from rtseg.segmentation.pathways import pathways_for
from rtseg.segmentation.samples import sample_frames
from rtseg.tools.conic_model import ConicModel
from rtseg.video.frame import Frame
from rtseg.video.planes import Planes
from rtseg.views.field import Field
from rtseg_engines import Engine, Network
from rtseg_engines.verification import sample_inputs

FULL_HD = (1920, 1080)
TIMING_S = 0.5


@dataclass(frozen=True)
class Verdict:
    engine: Engine
    agreement: float  # with plain torch, by the network's measure
    call_ms: float  # arrays in host memory to an array in host memory
    frame_ms: float | None  # a decoded 1080p frame to both pathways' probabilities


def jobs(model: Model, engines: list[str]) -> list[tuple[Network, str]]:
    """What a run on any of `engines` may load. The small networks always run on the CPU."""
    small = [network for network in model.networks() if network is not model.network]
    small.append(ConicModel.load().network)
    return [(model.network, name) for name in engines] + [(network, "cpu") for network in small]


def examine(model: Model, network: Network, name: str) -> Verdict:
    """Build the engine unless it is cached, compare it with plain torch, and time it."""
    engine, agreement = rtseg_engines.build(network, name)
    call_ms = median_ms(lambda inputs: engine(*inputs), sample_inputs(network), TIMING_S)
    frame_ms = _frame_ms(model, engine) if network.name == model.network.name else None
    return Verdict(engine, agreement, call_ms, frame_ms)


def _frame_ms(model: Model, engine: Engine) -> float:
    """With the whole frame in view, which is the most to upload."""
    pathways = pathways_for(model, engine)
    frames, field = map(_in_full_hd, sample_frames()), Field.whole(*FULL_HD)
    return median_ms(lambda frame: pathways(frame, field), frames, TIMING_S)


def _in_full_hd(frame: Frame) -> Frame:
    planes, (width, height) = frame.picture, FULL_HD
    assert isinstance(planes, Planes)
    sizes = [(width, height), *[(width // 2, height // 2)] * 2]
    channels = tuple(map(cv2.resize, planes.channels, sizes, strict=True))
    return Frame(Planes(channels, planes.to_rgb, *FULL_HD))
