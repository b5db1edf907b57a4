"""What an engine is made from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rtseg_engines.measures import Array, Measure, closeness

if TYPE_CHECKING:
    import torch

type Builder = Callable[[], torch.nn.Module]


@dataclass(frozen=True)
class Network:
    """A torch module with fixed input shapes and one output, described without importing torch."""

    name: str
    digest: str  # changes whenever the module's answers would: with its weights or its code
    input_shapes: tuple[tuple[int, ...], ...]
    build: Builder
    # A new engine is compared with plain torch by `measure`, on `samples` or else on noise.
    samples: Callable[[], Sequence[tuple[Array, ...]]] | None = None
    measure: Measure = closeness

    def module(self) -> torch.nn.Module:
        """Built in float32 on the CPU whatever the host program's defaults, and without using up
        its random numbers."""
        import torch

        with torch.random.fork_rng(devices=[]), torch.device("cpu"):
            return self.build().float().eval()
