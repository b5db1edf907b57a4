"""Choose an engine, and take it from the cache or build it."""

import numpy as np

from rtseg_engines.cache import Entry
from rtseg_engines.engine import Engine
from rtseg_engines.errors import EngineError
from rtseg_engines.network import Network


def load(network: Network, engine: str = "auto", threads: int = 1) -> Engine:
    if engine == "torch":
        from rtseg_engines.runtimes.eager import EagerEngine

        return EagerEngine(network)
    if engine not in ("auto", "cpu"):
        raise EngineError(f"There is no engine {engine!r}: use auto, cpu or torch.")
    from rtseg_engines.runtimes.cpu import CpuEngine

    entry = Entry.of(network, "cpu", CpuEngine.platform())
    if compiled := entry.read():
        return CpuEngine(network, compiled, threads)
    with entry.locked():
        if compiled := entry.read():
            return CpuEngine(network, compiled, threads)
        compiled = CpuEngine.compile(network)
        built = CpuEngine(network, compiled, threads)
        random = np.random.default_rng(0)
        inputs = [random.random(shape, np.float32) for shape in network.input_shapes]
        if not np.allclose(built(*inputs), load(network, "torch")(*inputs), 1e-3, 1e-3):
            raise EngineError(f"The cpu engine disagrees with torch on {network.name}.")
        try:
            entry.write(compiled)
        except OSError as error:
            built.notice = f"Cannot cache the engine: {error}."
        return built
