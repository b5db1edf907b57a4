"""Turn a torch module with fixed shapes into a fast callable."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rtseg_engines.errors import EngineError

if TYPE_CHECKING:
    from rtseg_engines.engine import Engine
    from rtseg_engines.loading import build, load
    from rtseg_engines.network import Network

__all__ = ["Engine", "EngineError", "Network", "build", "load"]

_MODULES = {"Engine": "engine", "Network": "network", "build": "loading", "load": "loading"}


def __getattr__(name: str) -> Any:
    """So that a program which only catches `EngineError` does not wait for numpy."""
    if name in _MODULES:
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)
    raise AttributeError(name)
