"""Load an engine, and pass on what its user should be told."""

import logging

import rtseg_engines

log = logging.getLogger(__name__)


def load_engine(network: rtseg_engines.Network, name: str) -> rtseg_engines.Engine:
    engine = rtseg_engines.load(network, name)
    if engine.notice:
        log.warning(engine.notice)
    return engine
