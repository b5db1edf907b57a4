"""Turn a torch module with fixed shapes into a fast callable."""

from rtseg_engines.engine import Engine
from rtseg_engines.errors import EngineError
from rtseg_engines.loading import build, load
from rtseg_engines.network import Network

__all__ = ["Engine", "EngineError", "Network", "build", "load"]
