"""rtseg beside its nearest peer, the published method and its own limits, taking turns."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from threading import Event

import numpy as np
import torch

import rtseg_engines
from benchmarks import commands
from benchmarks.inputs import FOLDER, Inputs
from rtseg.segmentation.model import Model
from rtseg.segmentation.networks import PaperPair
from rtseg.video.cores import usable_cores
from rtseg.video.sources import open_source
from rtseg_engines.runtimes.cpu import onnxruntime  # type: ignore[attr-defined]
from rtseg_engines.runtimes.exporting import quietly

CORES = usable_cores()
PEER = "MONAI's tool segmentation network alone, ONNX Runtime"
PEER_SHAPE = (1, 3, 736, 480)

Contestant = Callable[[], float]  # takes one turn, and gives its frames a second


def peers(inputs: Inputs) -> Iterator[tuple[str, str]]:
    video = inputs.video(480)
    contestants: dict[str, Contestant] = {
        "`rtseg-run --results`, 1080p H.264": lambda: _product(video),
        PEER: _peer(inputs.count(40)),
        "The same, with a frame on each core": _peer(inputs.count(40), callers=CORES),
        "The published method: two U-Nets alone, eager torch": _published(inputs.count(3)),
        "Limit: decoding alone": lambda: _decoding(video),
        "Limit: rtseg's network alone, both views": _network(inputs.count(300)),
    }
    rounds = [{name: turn() for name, turn in contestants.items()} for _ in range(commands.ROUNDS)]
    for name in contestants:
        rates = [each[name] for each in rounds]
        ratio = median(each[name] / each[PEER] for each in rounds)
        spread = f"{min(rates):.1f} to {max(rates):.1f}"
        yield name, f"{median(rates):.1f} fps ({spread}), {ratio:.2f}× the peer"


def _product(video: Path) -> float:
    return float(commands.segment(video, "--engine", "cpu").summary["fps"])


def _peer(calls: int, callers: int = 1) -> Contestant:
    """With ONNX Runtime's own defaults, and all cores shared between the callers."""
    path = FOLDER / "peer.onnx"
    if not path.exists():
        # MONAI's other networks use this decorator, which torch no longer has.
        torch.jit.interface = lambda cls: cls  # type: ignore[attr-defined]
        from monai.networks.nets import FlexibleUNet  # type: ignore[import-not-found]

        # As in the bundle's inference.json.
        network = FlexibleUNet(3, 2, "efficientnet-b2", is_pad=False, pre_conv=None).eval()
        with quietly():
            example = (torch.zeros(PEER_SHAPE),)
            torch.onnx.export(network, example, path, external_data=False, verbose=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES // callers
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    feed = {session.get_inputs()[0].name: np.random.default_rng(0).random(PEER_SHAPE, np.float32)}
    return _repeating(lambda: session.run(None, feed), calls, callers)


def _published(calls: int) -> Contestant:
    torch.set_num_threads(CORES)
    network, views = PaperPair().eval().requires_grad_(False), torch.rand(2, 3, 256, 256)
    return _repeating(lambda: network(views), calls)


def _network(calls: int) -> Contestant:
    """A caller on each core, as in the pipeline."""
    engine = rtseg_engines.load(Model.load().network, "cpu")
    views = np.random.default_rng(0).random(engine.network.input_shapes[0], np.float32)
    return _repeating(lambda: engine(views), calls, CORES)


def _decoding(video: Path) -> float:
    with closing(open_source(video)) as source:
        start_s = time.perf_counter()
        return sum(1 for _ in source.frames(Event())) / (time.perf_counter() - start_s)


def _repeating(function: Callable[[], object], calls: int, callers: int = 1) -> Contestant:
    function()

    def turn() -> float:
        with ThreadPoolExecutor(callers) as pool:
            start_s = time.perf_counter()
            for future in [pool.submit(function) for _ in range(calls)]:
                future.result()
            return calls / (time.perf_counter() - start_s)

    return turn
