"""Real-time surgical tool segmentation for endoscope video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rtseg.errors import InputError, RunError
    from rtseg.pipeline import stream
    from rtseg.result import Result
    from rtseg.sample import sample_video
    from rtseg.segmentation.segmenter import Segmenter
    from rtseg.tools.finder import find_tools
    from rtseg.tools.tool import Tool
    from rtseg_engines import EngineError

__all__ = [
    "EngineError",
    "InputError",
    "Result",
    "RunError",
    "Segmenter",
    "Tool",
    "find_tools",
    "sample_video",
    "stream",
]

# Imported on first use, so that a command's --help loads none of them.
_HOMES = {
    "EngineError": "rtseg_engines",
    "InputError": "rtseg.errors",
    "Result": "rtseg.result",
    "RunError": "rtseg.errors",
    "Segmenter": "rtseg.segmentation.segmenter",
    "Tool": "rtseg.tools.tool",
    "find_tools": "rtseg.tools.finder",
    "sample_video": "rtseg.sample",
    "stream": "rtseg.pipeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'rtseg' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
