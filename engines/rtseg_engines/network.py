"""What an engine is made from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Network:
    """A torch module with fixed input shapes and one output, described without importing torch."""

    name: str
    digest: str  # changes whenever the module's answers would: with its weights or its code
    input_shapes: tuple[tuple[int, ...], ...]
    build: Callable[[], "torch.nn.Module"]  # a new module on each call
