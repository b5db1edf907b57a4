"""What every engine offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from rtseg_engines.measures import Array
from rtseg_engines.network import Network


class Engine(ABC):
    """A network that is ready to run. Several threads may call it at once."""

    name: ClassVar[str]
    notice: str | None = None  # something that the user should be told

    def __init__(self, network: Network) -> None:
        self.network = network

    def __call__(self, *inputs: Array) -> Array:
        """Arrays of the network's input shapes to a new float32 array."""
        shapes = tuple(array.shape for array in inputs)
        if shapes != tuple(map(tuple, self.network.input_shapes)):
            raise ValueError(
                f"{self.network.name} takes shapes {self.network.input_shapes}, not {shapes}."
            )
        return self._run([np.ascontiguousarray(array, np.float32) for array in inputs])

    @abstractmethod
    def _run(self, inputs: list[Array]) -> Array: ...


class CompiledEngine(Engine):
    """An engine that is compiled and verified once, then opened from the cache."""

    @staticmethod
    @abstractmethod
    def platform() -> dict[str, str]:
        """All that, if it changed, would make a compiled engine invalid."""

    @staticmethod
    @abstractmethod
    def compile(network: Network) -> bytes: ...

    @classmethod
    @abstractmethod
    def open(cls, network: Network, compiled: bytes) -> Engine: ...
