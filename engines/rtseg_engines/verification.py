"""Compare an engine with plain torch."""

from collections.abc import Sequence

import numpy as np

from rtseg_engines.engine import Engine
from rtseg_engines.errors import EngineError
from rtseg_engines.measures import Array
from rtseg_engines.network import Network

LEAST_AGREEMENT = 0.99


def sample_inputs(network: Network) -> Sequence[tuple[Array, ...]]:
    if network.samples is not None:
        return network.samples()
    random = np.random.default_rng(0)
    # Two, so that an engine that repeats its first answer is caught.
    return [tuple(random.random(s, np.float32) for s in network.input_shapes) for _ in range(2)]


def verify(engine: Engine) -> float:
    """The engine's agreement with plain torch over all samples. Raises if it is too low."""
    from rtseg_engines.runtimes.eager import EagerEngine

    network = engine.network
    samples, reference = sample_inputs(network), EagerEngine(network)
    expected = np.stack([reference(*sample) for sample in samples])
    actual = np.stack([engine(*sample) for sample in samples])
    comparable = actual.shape == expected.shape and np.isfinite(actual).all()
    agreement = network.measure(expected, actual) if comparable else 0.0
    if not agreement >= LEAST_AGREEMENT:  # NaN fails too
        raise EngineError(
            f"The {engine.name} engine disagrees with plain torch on {network.name} "
            f"({network.measure.__name__} {agreement:.3f}, under {LEAST_AGREEMENT}): "
            "choose another with --engine."
        )
    return agreement
