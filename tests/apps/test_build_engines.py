from dataclasses import replace
from functools import partial

import pytest
from torch import nn

from rtseg.benchmark import engines
from rtseg.segmentation.model import Model
from rtseg_apps import build_engines
from rtseg_engines import cache, loading
from rtseg_engines.runtimes.cpu import CpuEngine


def threshold_on_red(sign=1):
    layer = nn.Conv2d(3, 1, 1)
    layer.weight.data[0, :, 0, 0] = layer.weight.new_tensor([9.0 * sign, 0, 0])
    layer.bias.data.fill_(-4.0 * sign)
    return layer


@pytest.fixture(scope="module")
def compile_once():
    """Exporting the small networks takes most of these tests' time."""
    export, compiled = CpuEngine.compile, {}

    def remembering(network):
        if network.digest not in compiled:
            compiled[network.digest] = export(network)
        return compiled[network.digest]

    return remembering


@pytest.fixture
def run(call, compile_once, monkeypatch, tmp_path):
    """With an empty cache, no GPU, and a model that is quick to export."""
    monkeypatch.setenv("RTSEG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(loading, "has_nvidia_gpu", lambda: False)
    monkeypatch.setattr(Model, "module", lambda self: threshold_on_red())
    monkeypatch.setattr(CpuEngine, "compile", compile_once)
    monkeypatch.setattr(engines, "TIMING_S", 0)
    return partial(call, build_engines)


def test_builds_lists_and_cleans(run):
    status, table, said = run()
    assert status == 0
    assert "No NVIDIA GPU" in said
    assert "dice 1.0000" in table
    assert [entry.network_name for entry in cache.entries()] == [
        "conic",
        "segmentation",
        "selector",
    ]
    cache.entries()[-1].path.write_bytes(b"")
    *_, sound, damaged = run("--list")[1].strip().splitlines()
    assert "MB" in sound
    assert "damaged" in damaged
    assert "Deleted 3 engines" in run("--clean")[2]
    assert not cache.entries()


def test_an_engine_with_wrong_masks_fails_and_the_others_are_still_built(run, monkeypatch):
    wrong = nn.Sequential(threshold_on_red(-1), nn.Sigmoid())
    honest = CpuEngine.compile

    def faulty(network):
        if network.name == "segmentation":
            network = replace(network, digest="wrong", build=lambda: wrong)
        return honest(network)

    monkeypatch.setattr(CpuEngine, "compile", faulty)
    status, _, said = run("--engine", "cpu")
    assert status == 2
    assert "disagrees with plain torch on segmentation (dice 0.0" in said
    assert [entry.network_name for entry in cache.entries()] == ["conic", "selector"]


def test_fails_if_the_engines_cannot_be_kept(run, tmp_path):
    (tmp_path / "cache").touch()
    status, _, said = run("--engine", "cpu")
    assert status == 1
    assert "RTSEG_CACHE" in said


@pytest.mark.parametrize(
    ("line", "cause"),
    [("--engine tensorrt", "NVIDIA GPU"), ("--clean --engine cpu", "whole cache")],
)
def test_refuses_in_one_line(run, line, cause):
    status, table, said = run(*line.split())
    assert (status, table, said.count("\n")) == (2, "", 1)
    assert cause in said
