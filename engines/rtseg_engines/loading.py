"""Choose an engine, and take it from the cache or build it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec

from rtseg_engines.cache import Entry
from rtseg_engines.engine import CompiledEngine, Engine
from rtseg_engines.errors import EngineError
from rtseg_engines.hardware import has_nvidia_gpu
from rtseg_engines.network import Network
from rtseg_engines.verification import verify

# Fastest first. Each is a class in the module of `runtimes` that has the engine's name.
COMPILED = {"tensorrt": "TensorRtEngine", "cuda": "CudaEngine", "cpu": "CpuEngine"}
NAMES = ("auto", *COMPILED, "torch")

log = logging.getLogger(__name__)


def load(network: Network, engine: str = "auto") -> Engine:
    """The engine named, built if need be, or an `EngineError`. Only `auto` falls back."""
    if engine == "auto":
        return _fastest(network)
    if engine == "torch":
        from rtseg_engines.runtimes.eager import EagerEngine

        return EagerEngine(network)
    return _cached(network, engine) or build(network, engine)[0]


def build(network: Network, engine: str) -> tuple[Engine, float]:
    """A verified engine, from the cache if it is sound, and its agreement with plain torch."""
    runtime, entry = _locate(network, engine)
    from rtseg_engines.runtimes.exporting import apart_from_the_host  # imports torch

    with apart_from_the_host(), entry.locked():
        module = network.module()  # once, and here, so that its errors reach the caller as they are
        network = replace(network, build=lambda: module)
        if cached := _cached(network, engine):
            with suppress(Exception):  # the GPU may only be full, so the entry stays till replaced
                try:
                    return cached, verify(cached)
                except EngineError:
                    entry.remove()
        level = logging.WARNING if engine == "tensorrt" else logging.INFO  # minutes, not seconds
        log.log(level, "Building the %s engine for %s. This happens once.", engine, network.name)
        with _explained(engine):
            compiled = runtime.compile(network)
            built = runtime.open(network, compiled)
            agreement = verify(built)
        try:
            entry.write(compiled)
        except OSError as error:
            built.notice = (
                f"Cannot keep the {engine} engine for {network.name} in {entry.path.parent} "
                f"({error.strerror}), so each start builds it again: "
                "set RTSEG_CACHE to a folder that can be written."
            )
        return built, agreement


def obstacle(engine: str) -> str | None:
    """Why this machine cannot run a compiled engine, with the fix; None if it may."""
    if engine not in COMPILED:
        return f"There is no engine {engine!r}: choose from {', '.join(NAMES)}."
    if engine != "cpu" and not has_nvidia_gpu():
        return (
            f"The {engine} engine needs an NVIDIA GPU, and none is visible: "
            "check the driver with nvidia-smi, or use --engine cpu."
        )
    if engine == "tensorrt" and find_spec("torch_tensorrt") is None:
        return (
            "The tensorrt engine is not installed: "
            "in the checkout, pip install '.[tensorrt]', then run rtseg-build-engines."
        )
    return None


def _fastest(network: Network) -> Engine:
    """Never compiles for TensorRT, which would hold up a live start for minutes."""
    if not has_nvidia_gpu():
        return load(network, "cpu")
    try:
        if tensorrt := _cached(network, "tensorrt"):
            return tensorrt
        reason = (
            "The faster tensorrt engine is not built, or does not open: "
            "run rtseg-build-engines, with your --model if you have one."
        )
    except EngineError as error:
        reason = str(error)
    try:
        engine = load(network, "cuda")
    except EngineError as error:
        engine, reason = load(network, "cpu"), str(error)
    engine.notice = f"Running on {engine.name}. {reason} {engine.notice or ''}".strip()
    return engine


def _cached(network: Network, engine: str) -> Engine | None:
    runtime, entry = _locate(network, engine)
    if (compiled := entry.read()) is not None:
        with suppress(Exception):  # the runtime rejects it
            return runtime.open(network, compiled)
    return None


def _locate(network: Network, engine: str) -> tuple[type[CompiledEngine], Entry]:
    if problem := obstacle(engine):
        raise EngineError(problem)
    with _explained(engine):
        runtime = getattr(import_module(f"rtseg_engines.runtimes.{engine}"), COMPILED[engine])
        return runtime, Entry.of(network, engine, runtime.platform())


@contextmanager
def _explained(engine: str) -> Iterator[None]:
    """Turn whatever a runtime raises, often pages long, into an `EngineError`."""
    try:
        yield
    except EngineError:
        raise
    except Exception as error:
        inner = error.__cause__ or error  # an exporter's own message names only its step
        cause = str(inner).strip().partition("\n")[0][:300].rstrip(".") or type(inner).__name__
        raise EngineError(
            f"The {engine} engine cannot run ({cause}): choose another with --engine."
        ) from error
