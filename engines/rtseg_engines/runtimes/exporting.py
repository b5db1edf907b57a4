"""What tracing a network takes, for any runtime."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from rtseg_engines.network import Network


def blank_inputs(network: Network, device: torch.device | None = None) -> tuple[torch.Tensor, ...]:
    return tuple(torch.zeros(shape, device=device) for shape in network.input_shapes)


@contextmanager
def quietly() -> Iterator[None]:
    """Exporters warn at length about their own insides. Verification judges their work."""
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)
