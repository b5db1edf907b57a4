"""A segmentation model: its card, its network's weights and its selectors'."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from rtseg import model_folder
from rtseg.arrays import Floats
from rtseg.errors import InputError
from rtseg.model_folder import Tensors, digest_of, with_weights
from rtseg.views.warps import PolarLayout
from rtseg_engines import Network
from rtseg_engines.measures import dice

if TYPE_CHECKING:
    from torch import nn

SHIPPED = model_folder.SHIPPED_MODELS / "segmentation"
CODE = Path(__file__).with_name("networks.py")
SIZES = range(32, 1025, 32)
CNN_SELECTOR_SIZE = 64

Architecture = Literal["mobile_unet", "slim_unet", "paper_pair"]


@dataclass(frozen=True)
class Card:
    architecture: Architecture
    size: int
    polar_layout: PolarLayout
    rect_share: float = 0.5  # of the blend
    training: list[dict[str, Any]] = field(default_factory=list)  # each run, oldest first
    terms: str = ""
    credits: list[str] = field(default_factory=list)
    scores: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    weights: Tensors
    selectors: Tensors  # named "features.…", "cnn.…" and "auto.…"

    @classmethod
    def load(cls, folder: Path | str | None = None) -> Model:
        """The model in `folder`, or the shipped one."""
        folder = SHIPPED if folder is None else Path(folder)
        with model_folder.reading(folder, "model", "rtseg-train"):
            card = _checked(model_folder.read_card(folder))
            files = (model_folder.read_tensors(folder, name) for name in ("weights", "selectors"))
            model = cls(card, *files)
            if not all(map(model.selector, ("auto", "features", "cnn"))):
                raise ValueError("selectors.safetensors does not hold the selectors")
            return model

    def save(self, folder: Path) -> None:
        card = asdict(self.card)
        model_folder.write_model(folder, card, weights=self.weights, selectors=self.selectors)

    @property
    def size(self) -> int:
        return self.card.size

    @property
    def layout(self) -> PolarLayout:
        return self.card.polar_layout

    def selector(self, name: str) -> Tensors:
        prefix = f"{name}."
        return {
            k.removeprefix(prefix): v for k, v in self.selectors.items() if k.startswith(prefix)
        }

    def module(self) -> nn.Module:
        """The segmentation network, giving logits."""
        from rtseg.segmentation.networks import segmentation_network

        return with_weights(segmentation_network(self.card.architecture), self.weights)

    @cached_property
    def network(self) -> Network:
        """Both views, (2, 3, size, size) in 0..1, to probabilities, (2, 1, size, size)."""

        def samples() -> list[tuple[Floats]]:
            from rtseg.segmentation.samples import sample_batches  # which imports this module

            return sample_batches(self.size, self.layout)

        digest, shapes = digest_of(self.weights, CODE), ((2, 3, self.size, self.size),)
        return Network(
            "segmentation", digest, shapes, lambda: _sigmoid(self.module()), samples, dice
        )

    @cached_property
    def selector_network(self) -> Network:
        """The CNN selector: three masks to the probability that rect is better."""
        weights = self.selector("cnn")

        def build() -> nn.Module:
            from rtseg.segmentation.networks import selector_cnn

            return _sigmoid(with_weights(selector_cnn(CNN_SELECTOR_SIZE), weights))

        shapes = ((1, 3, CNN_SELECTOR_SIZE, CNN_SELECTOR_SIZE),)
        return Network("selector", digest_of(weights, CODE), shapes, build)

    def networks(self) -> list[Network]:
        return [self.network, self.selector_network]


def stored(module: nn.Module) -> Tensors:
    """A module's weights as they are saved: kernels in float16, the few others as they are."""
    arrays = {name: value.cpu().numpy() for name, value in module.state_dict().items()}
    return {
        name: np.array(value, np.float16 if value.ndim > 1 else value.dtype, order="C")
        for name, value in arrays.items()
    }


def _checked(fields: dict[str, Any]) -> Card:
    if fields["architecture"] == "conic":
        raise InputError("That model finds vanishing points, not masks: give it as --conic-model.")
    card = Card(**{name: fields[name] for name in Card.__annotations__ if name in fields})
    allowed = {
        "architecture": get_args(Architecture),
        "polar_layout": get_args(PolarLayout),
        "size": SIZES,
    }
    for name, values in allowed.items():
        if fields[name] not in values:
            raise ValueError(f"its card has {name} {fields[name]!r}")
    if not 0 <= card.rect_share <= 1:
        raise ValueError(f"its card has rect_share {card.rect_share!r}")
    return card


def _sigmoid(module: nn.Module) -> nn.Module:
    from torch import nn

    return nn.Sequential(module, nn.Sigmoid()).eval()
