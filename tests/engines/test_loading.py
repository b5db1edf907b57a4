"""The cache, verification and the choice of engine."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch

from engine_doubles import SimulatedGpuEngine, gated_network
from rtseg_engines import EngineError, build, cache, load, loading
from rtseg_engines.measures import dice
from rtseg_engines.runtimes.cpu import CpuEngine
from rtseg_engines.runtimes.cuda import CudaEngine
from rtseg_engines.runtimes.tensorrt import TensorRtEngine

NETWORK = gated_network()


@pytest.fixture(scope="module")
def compiled():
    return CpuEngine.compile(NETWORK)


@pytest.fixture(autouse=True)
def builds(compiled, empty_cache, monkeypatch):
    """Whatever is asked for compiles to NETWORK, at once. Lists what was asked for."""
    asked = []
    monkeypatch.setattr(CpuEngine, "compile", lambda network: asked.append(network) or compiled)
    monkeypatch.setattr(loading, "has_nvidia_gpu", lambda: False)
    return asked


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(loading, "has_nvidia_gpu", lambda: True)
    monkeypatch.setattr(loading, "find_spec", lambda name: object())
    monkeypatch.setattr(TensorRtEngine, "compile", lambda network: b"plan")
    for runtime in (CudaEngine, TensorRtEngine):
        double = type("Double", (SimulatedGpuEngine,), {"name": runtime.name})
        monkeypatch.setattr(runtime, "platform", dict)
        monkeypatch.setattr(runtime, "open", lambda network, *_, double=double: double(network))


def test_builds_once(builds):
    engines = [load(NETWORK), load(NETWORK, "cpu"), build(NETWORK, "cpu")[0]]
    assert [(engine.name, engine.notice) for engine in engines] == [("cpu", None)] * 3
    assert len(builds) == 1


def test_builders_at_the_same_time_share_one_build(builds, monkeypatch):
    with ThreadPoolExecutor(4) as pool:
        assert len(list(pool.map(load, [NETWORK] * 4))) == 4
    assert len(builds) == len(cache.entries()) == 1


def test_different_networks_are_built_in_turn(compiled, monkeypatch):
    both_inside = threading.Barrier(2, timeout=0.3)

    def compile_alone(_):
        with pytest.raises(threading.BrokenBarrierError):
            both_inside.wait()
        return compiled

    monkeypatch.setattr(CpuEngine, "compile", compile_alone)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(load, [NETWORK, replace(NETWORK, digest="other")]))
    assert len(cache.entries()) == 2


def test_a_build_neither_follows_nor_changes_the_hosts_torch_settings():
    state = torch.manual_seed(5).get_state()
    with torch.autocast("cpu"), torch.device("meta"):
        assert build(NETWORK, "cpu")[1] > 0.999
    assert torch.equal(torch.get_rng_state(), state)


def test_the_key_holds_weights_shapes_engine_and_platform():
    keys = [
        (NETWORK, "cpu", {"version": "1"}),
        (NETWORK, "cpu", {"version": "2"}),
        (NETWORK, "cuda", {"version": "1"}),
        (replace(NETWORK, digest="other"), "cpu", {"version": "1"}),
        (replace(NETWORK, input_shapes=((1,),)), "cpu", {"version": "1"}),
    ]
    assert len({cache.Entry.of(*key).path for key in keys}) == len(keys)


def test_a_name_cannot_leave_the_cache_folder():
    entry = cache.Entry.of(replace(NETWORK, name="../a.b/c"), "cpu", {})
    assert (entry.path.parent, entry.engine_name) == (cache.folder(), "cpu")


@pytest.mark.parametrize("damage", ["emptied", "cut short", "one bit flipped", "not a model"])
def test_a_damaged_entry_is_rebuilt(builds, compiled, damage):
    load(NETWORK)
    (entry,) = cache.entries()
    data = bytearray(entry.path.read_bytes())
    if damage == "not a model":
        entry.write(b"sound zip, unsound contents")
    else:
        data[len(data) // 2] ^= 1
        entry.path.write_bytes(data[: {"emptied": 0, "cut short": 500}.get(damage)])
    load(NETWORK)
    assert len(builds) == 2
    assert entry.read() == compiled


def test_a_cache_that_cannot_be_written_does_not_stop_a_run(empty_cache):
    empty_cache.write_text("a file, so that even root cannot write below it")
    assert "RTSEG_CACHE" in load(NETWORK).notice


def test_an_engine_that_disagrees_with_torch_is_never_cached():
    with pytest.raises(EngineError, match="cpu engine disagrees with plain torch on gated"):
        load(gated_network(seed=1))
    assert not cache.entries()


def test_build_drops_a_cached_engine_that_fails_a_stricter_measure():
    load(NETWORK)
    with pytest.raises(EngineError, match="disagrees"):
        build(replace(NETWORK, measure=lambda expected, actual: float("nan")), "cpu")
    assert not cache.entries()


@pytest.mark.parametrize("failing", ["open", "forward"])
def test_a_full_gpu_costs_no_cached_engine(gpu, monkeypatch, failing):
    build(NETWORK, "tensorrt")
    runtime = TensorRtEngine if failing == "open" else SimulatedGpuEngine
    monkeypatch.setattr(runtime, failing, Mock(side_effect=torch.OutOfMemoryError("Full")))
    with pytest.raises(EngineError, match="Full"):
        build(NETWORK, "tensorrt")
    assert cache.entries()[0].read() == b"plan"


def test_shapes_may_be_a_list():
    assert build(replace(NETWORK, input_shapes=list(NETWORK.input_shapes)), "cpu")[1] > 0.999


def test_dice_compares_masks_and_falls_back_on_values():
    assert dice(np.array([0.9, 0.9, 0.9, 0.1]), np.array([0.6, 0.4, 0.4, 0.4])) == 0.5
    assert dice(np.full(4, 0.4), np.zeros(4)) == 0


def test_dice_forgives_rounding_at_the_threshold():
    assert dice(np.array([0.9, 0.504, 0.496]), np.array([0.9, 0.496, 0.504])) == 1


def test_clean_deletes_only_its_own_files():
    load(NETWORK)
    (cache.folder() / f"killed{cache.SUFFIX}.partial").mkdir()
    (other := cache.folder() / "mine.engine").touch()
    assert cache.clean() == 1
    assert list(cache.folder().iterdir()) == [other]


def test_a_cache_hit_imports_no_torch_and_turns_telemetry_off():
    load(NETWORK)
    script = f"""
import os, sys, rtseg_engines
network = rtseg_engines.Network("gated", {NETWORK.digest!r}, {NETWORK.input_shapes}, None)
print(rtseg_engines.load(network).name, "torch" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "ORT_DISABLE_TELEMETRY": "0"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["cpu", "False", "1"]


@pytest.mark.parametrize(
    ("name", "message"),
    [("cuda", "needs an NVIDIA GPU"), ("tensorrt", "--engine cpu"), ("tpu", "choose from auto")],
)
def test_a_named_engine_that_cannot_run_never_falls_back(name, message):
    with pytest.raises(EngineError, match=message):
        load(NETWORK, name)


def test_auto_runs_on_cuda_until_tensorrt_is_built(gpu):
    first = load(NETWORK)
    assert first.name == "cuda"
    assert "rtseg-build-engines" in first.notice
    build(NETWORK, "tensorrt")
    second = load(NETWORK)
    assert (second.name, second.notice) == ("tensorrt", None)


def test_auto_does_not_rebuild_a_damaged_tensorrt_engine(gpu):
    build(NETWORK, "tensorrt")
    cache.entries()[0].path.write_bytes(b"")
    assert load(NETWORK).name == "cuda"


def test_auto_names_the_missing_extra(gpu, monkeypatch):
    monkeypatch.setattr(loading, "find_spec", lambda name: None)
    assert "pip install '.[tensorrt]'" in load(NETWORK).notice


def test_auto_says_in_one_line_why_it_left_the_gpu(gpu, monkeypatch):
    def fail(*arguments):
        raise MemoryError("CUDA out of memory.\nPages of advice")

    monkeypatch.setattr(CudaEngine, "open", fail)
    engine = load(NETWORK)
    assert engine.name == "cpu"
    assert engine.notice.startswith(
        "Running on cpu. The cuda engine cannot run (CUDA out of memory)"
    )
    assert "\n" not in engine.notice
