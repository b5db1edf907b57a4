"""What every engine promises."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from engine_doubles import SimulatedGpuEngine, gated_network
from rtseg_engines import load
from rtseg_engines.loading import COMPILED, obstacle

NETWORK = gated_network()


@pytest.fixture(scope="module", params=["torch", *COMPILED, "auto", "simulated GPU"])
def engine(request, tmp_path_factory):
    if request.param == "simulated GPU":
        return SimulatedGpuEngine(NETWORK)
    if request.param in COMPILED and (reason := obstacle(request.param)):
        pytest.skip(reason)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RTSEG_CACHE", str(tmp_path_factory.getbasetemp() / "contract"))
        load(NETWORK, request.param)
        return load(NETWORK, request.param)  # from the cache


def inputs(seed):
    random = np.random.default_rng(seed)
    return [random.random(shape, np.float32) for shape in NETWORK.input_shapes]


def test_answers_as_the_module_does(engine):
    with torch.no_grad():
        expected = NETWORK.build().eval()(*map(torch.tensor, inputs(1))).numpy()
    actual = engine(*inputs(1))
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, expected, atol=1e-5 if engine.name == "cpu" else 3e-3)


def test_an_answer_outlives_the_next_call(engine):
    first = engine(*inputs(1))
    kept = first.copy()
    assert not np.allclose(engine(*inputs(2)), kept)
    np.testing.assert_array_equal(first, kept)


def test_takes_strided_read_only_and_double_arrays(engine):
    pictures, hints = inputs(1)
    expected = engine(pictures, hints)
    pictures.flags.writeable = False
    np.testing.assert_array_equal(engine(pictures, np.asfortranarray(hints, float)), expected)


def test_refuses_other_shapes(engine):
    pictures, hints = inputs(1)
    with pytest.raises(ValueError, match=r"takes shapes .* not \(\(1, 3, 12, 16\)"):
        engine(pictures[:1], hints)


def test_threads_get_their_own_answers(engine):
    batches = [inputs(seed) for seed in range(64)]
    expected = [engine(*batch) for batch in batches]
    with ThreadPoolExecutor(4) as pool:
        actual = list(pool.map(lambda batch: engine(*batch), batches))
    np.testing.assert_allclose(actual, expected, atol=1e-6)
