"""What tracing a network takes, for any runtime."""

import logging
import multiprocessing
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from rtseg_engines.network import Network

_ONE_BUILD = threading.RLock()


def blank_inputs(network: Network, device: torch.device | None = None) -> tuple[torch.Tensor, ...]:
    return tuple(
        torch.zeros(shape, dtype=torch.float32, device=device) for shape in network.input_shapes
    )


@contextmanager
def apart_from_the_host() -> Iterator[None]:
    """One build at a time, since exporters keep global state, and under torch's plain settings."""
    with _ONE_BUILD, torch.device("cpu"), torch.autocast("cpu", enabled=False):
        threads = torch.get_num_threads()
        if multiprocessing.parent_process():
            torch.set_num_threads(1)  # after a fork, torch would wait for threads that are gone
        try:
            yield
        finally:
            torch.set_num_threads(threads)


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
