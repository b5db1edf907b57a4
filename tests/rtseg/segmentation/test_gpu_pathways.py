"""The GPU path against the CPU path: on torch's CPU device always, and on a GPU if there is one."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
import torch
from torch import nn

from engine_doubles import SimulatedGpuEngine
from rtseg.segmentation.gpu_pathways import GpuPathways
from rtseg.segmentation.model import Card, Model
from rtseg.segmentation.pathways import CpuPathways
from rtseg.segmentation.samples import sample_frames
from rtseg.video import colour
from rtseg.video.frame import Frame
from rtseg.video.planes import Planes
from rtseg.views.field import Box, Circle, Field
from rtseg.views.field_finder import find_field
from rtseg_engines import EngineError, Network, load
from rtseg_engines.loading import obstacle
from rtseg_engines.measures import dice
from rtseg_engines.verification import sample_inputs, verify

SIZE = 64
FIELDS = {
    "whole": Field.whole(640, 360),
    "clipped disc with odd edges": Field.clipped(Box(0, 1, 640, 357), Circle(300.4, 170.2, 211.5)),
    "smaller than the view": Field(Box(101, 51, 140, 98)),
}


def lopsided():
    """Tells the colours, the views and left from right apart."""
    layer = nn.Conv2d(3, 1, (1, 3), padding=(0, 1))
    layer.weight.data = torch.tensor([[[[0.0, 1, 3]], [[-2, 0, 0]], [[0, -1, 0]]]])
    layer.bias.data = torch.tensor([-0.5])
    return nn.Sequential(layer, nn.Sigmoid())


NETWORK = Network("lopsided", "1", ((2, 3, SIZE, SIZE),), lopsided)


@pytest.fixture(scope="module", params=["simulated GPU", "cuda", "tensorrt"])
def engine(request):
    if request.param == "simulated GPU":
        return SimulatedGpuEngine(NETWORK)
    if reason := obstacle(request.param):
        pytest.skip(reason)
    return load(NETWORK, request.param)


def model(layout="diameters"):
    return Model(Card("mobile_unet", SIZE, layout), {}, {})


def rgb_frame(seed=0):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 10, 3), np.uint8)
    return Frame(cv2.resize(coarse, (640, 360), interpolation=cv2.INTER_CUBIC))


def decoded_frame():
    """4:2:0, with read-only padded rows and pixels that are not square."""
    yuv = cv2.transform(rgb_frame().picture, colour.rgb_to_yuv(colour.BT709, False))
    channels = []
    for channel, size in zip(cv2.split(yuv), [(480, 360), (240, 180), (240, 180)], strict=True):
        padded = np.pad(cv2.resize(channel, size), [(0, 0), (0, 16)])
        padded.flags.writeable = False
        channels.append(padded[:, :-16])
    return Frame(Planes(tuple(channels), colour.yuv_to_rgb(colour.BT709, False), 640, 360))


def grey_frame():
    channels = (rgb_frame().picture[..., 0].copy(), *[np.full((1, 1), 128, np.uint8)] * 2)
    return Frame(Planes(channels, colour.yuv_to_rgb(colour.BT601, True), 640, 360))


def test_answers_as_the_cpu_path_does(engine, subtests):
    reference = load(NETWORK, "torch")
    for layout in ("overlapping", "diameters", "radii"):
        for make_frame in (rgb_frame, decoded_frame, grey_frame):
            for name, field in FIELDS.items():
                with subtests.test(f"{layout}, {make_frame.__name__}, {name}"):
                    expected = CpuPathways(model(layout), reference)(make_frame(), field)
                    assert_alike(GpuPathways(model(layout), engine)(make_frame(), field), expected)


def assert_alike(actual, expected):
    assert actual.rect_view.dtype == np.uint8
    assert np.abs(actual.rect_view.astype(int) - expected.rect_view).mean() < 0.8
    for name in ("rect", "unrolled", "polar"):
        np.testing.assert_allclose(
            getattr(actual, name), getattr(expected, name), atol=0.025, strict=True
        )
    np.testing.assert_allclose(actual.polar, actual.warps.roll(actual.unrolled), atol=0.005)


def test_fine_stripes_do_not_alias(engine):
    stripes = np.zeros((360, 640, 3), np.uint8)
    stripes[:, ::2] = 200
    assert (GpuPathways(model(), engine)(Frame(stripes), FIELDS["whole"]).rect_view == 100).all()


def test_the_hosts_torch_defaults_change_nothing(engine):
    field = Field(Box(3, 5, 601, 333))  # its own, so that nothing is cached for it
    torch.set_default_dtype(torch.float64)
    try:
        with torch.device("meta"), torch.autocast(engine.device.type):
            actual = GpuPathways(model(), engine)(decoded_frame(), field)
    finally:
        torch.set_default_dtype(torch.float32)
    assert_alike(actual, CpuPathways(model(), load(NETWORK, "torch"))(decoded_frame(), field))


def test_threads_get_their_own_answers(engine):
    pathways, frames = GpuPathways(model(), engine), [rgb_frame(seed) for seed in range(16)]
    expected = [pathways(frame, FIELDS["whole"]).polar.copy() for frame in frames]
    with ThreadPoolExecutor(4) as pool:
        predictions = list(pool.map(lambda frame: pathways(frame, FIELDS["whole"]), frames))
    np.testing.assert_allclose([each.polar for each in predictions], expected, atol=1e-6)


def test_nothing_waits_for_the_gpu_before_the_one_download(monkeypatch):
    """Tensors on the meta device hold no values: to read one, or mix in a host tensor, fails."""
    engine = SimulatedGpuEngine(NETWORK, "meta")
    upload = Mock(wraps=engine.upload)
    download = Mock(side_effect=lambda tensor: np.zeros(tensor.shape, np.uint8))
    monkeypatch.setattr(engine, "upload", upload)
    monkeypatch.setattr(engine, "download", download)
    GpuPathways(model(), engine)(decoded_frame(), FIELDS["clipped disc with odd edges"])
    assert (upload.call_count, download.call_count) == (1, 1)


@pytest.mark.parametrize("fault", ["blank", "stuck"])
def test_an_engine_that_finds_nothing_or_repeats_itself_fails_its_first_use(fault):
    engine = load(Model.load().network, "cpu")
    first = engine(*sample_inputs(engine.network)[0])
    engine._run = lambda _: first * (fault == "stuck")
    with pytest.raises(EngineError, match="disagrees"):
        verify(engine)


def test_the_shipped_model_finds_the_same_masks_as_on_the_cpu(engine):
    shipped = Model.load()
    if isinstance(engine, SimulatedGpuEngine):
        verify(engine := SimulatedGpuEngine(shipped.network))  # as `load` would
    else:
        engine = load(shipped.network, engine.name)
    masks = []
    for pathways in (
        CpuPathways(shipped, load(shipped.network, "torch")),
        GpuPathways(shipped, engine),
    ):
        predictions = [pathways(frame, find_field(frame)) for frame in sample_frames()]
        masks.append(np.array([[each.rect, each.polar] for each in predictions]))
    assert (masks[0] > 0.5).mean() > 0.01
    assert dice(*masks) >= 0.99
