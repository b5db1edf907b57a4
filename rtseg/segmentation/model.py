"""A model is a folder: safetensors weights and a JSON card. Nothing in it is unpickled."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import safetensors
import safetensors.numpy

from rtseg.arrays import Floats
from rtseg.errors import InputError
from rtseg.views.warps import PolarLayout
from rtseg_engines import Network

if TYPE_CHECKING:
    from torch import nn

SHIPPED = Path(__file__).parents[1] / "weights" / "segmentation"
FORMAT_VERSION = 1
CARD, WEIGHTS, SELECTORS = "card.json", "weights.safetensors", "selectors.safetensors"
SIZES = range(32, 1025, 32)
CNN_SELECTOR_SIZE = 64

Architecture = Literal["mobile_unet", "paper_pair"]
Tensors = dict[str, Floats]


@dataclass(frozen=True)
class Card:
    architecture: Architecture
    size: int
    polar_layout: PolarLayout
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
    def load(cls, folder: Path | str | None = None) -> "Model":
        """The model in `folder`, or the shipped one."""
        folder = SHIPPED if folder is None else Path(folder)
        try:
            card = _read_card(folder / CARD)
            weights = safetensors.numpy.load_file(folder / WEIGHTS)
            return cls(card, weights, safetensors.numpy.load_file(folder / SELECTORS))
        except InputError:
            raise
        except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
            raise InputError(
                f"{folder} is not a usable model ({error}): give a folder that rtseg-train wrote."
            ) from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, tensors in [(WEIGHTS, self.weights), (SELECTORS, self.selectors)]:
            (folder / name).write_bytes(safetensors.numpy.save(tensors))
        card = {"format_version": FORMAT_VERSION, **asdict(self.card)}
        text = json.dumps(card, indent=2, ensure_ascii=False)
        (folder / CARD).write_text(text + "\n", encoding="utf-8")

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

    def module(self) -> "nn.Module":
        """The segmentation network, giving logits."""
        from rtseg.segmentation.networks import segmentation_network

        return _loaded(segmentation_network(self.card.architecture), self.weights)

    @cached_property
    def network(self) -> Network:
        """Both views, (2, 3, size, size) in 0..1, to probabilities, (2, 1, size, size)."""
        shapes = ((2, 3, self.size, self.size),)
        return Network(
            "segmentation", _digest(self.weights), shapes, lambda: _sigmoid(self.module())
        )

    @cached_property
    def selector_network(self) -> Network:
        """The CNN selector: three masks to the probability that rect is better."""
        weights = self.selector("cnn")

        def build() -> "nn.Module":
            from rtseg.segmentation.networks import selector_cnn

            return _sigmoid(_loaded(selector_cnn(CNN_SELECTOR_SIZE), weights))

        shapes = ((1, 3, CNN_SELECTOR_SIZE, CNN_SELECTOR_SIZE),)
        return Network("selector", _digest(weights), shapes, build)

    def networks(self) -> list[Network]:
        return [self.network, self.selector_network]


def stored(module: "nn.Module") -> Tensors:
    """A module's weights as they are saved: kernels in float16, the few others as they are."""
    arrays = {name: value.cpu().numpy() for name, value in module.state_dict().items()}
    return {
        name: np.array(value, np.float16 if value.ndim > 1 else value.dtype, order="C")
        for name, value in arrays.items()
    }


def _read_card(path: Path) -> Card:
    fields = json.loads(path.read_bytes())
    if fields["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer rtseg: upgrade rtseg to use it.")
    card = Card(**{name: fields[name] for name in Card.__annotations__ if name in fields})
    allowed = {
        "architecture": get_args(Architecture),
        "polar_layout": get_args(PolarLayout),
        "size": SIZES,
    }
    for name, values in allowed.items():
        if fields[name] not in values:
            raise ValueError(f"{CARD} has {name} {fields[name]!r}")
    return card


def _digest(weights: Tensors) -> str:
    """Covers the networks' code too, so that a cached engine never outlives a change to it."""
    digest = hashlib.sha256(Path(__file__).with_name("networks.py").read_bytes())
    for name in sorted(weights):
        digest.update(weights[name].tobytes())
    return digest.hexdigest()


def _loaded(module: "nn.Module", weights: Tensors) -> "nn.Module":
    import torch

    try:
        module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        raise InputError(
            "The model's weights do not fit the architecture in its card: "
            "use the files of one rtseg-train run together."
        ) from error
    return module.eval()


def _sigmoid(module: "nn.Module") -> "nn.Module":
    from torch import nn

    return nn.Sequential(module, nn.Sigmoid()).eval()
