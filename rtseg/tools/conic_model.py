"""The conic network's folder: float16 safetensors and a JSON card."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import safetensors
import safetensors.numpy

from rtseg.arrays import Floats
from rtseg.errors import InputError
from rtseg.tools.conic_inputs import FIT_FEATURES, PICTURE_SIDE, PLACES
from rtseg_engines import Network

if TYPE_CHECKING:
    from torch import nn

SHIPPED = Path(__file__).parents[1] / "weights" / "conic"
FORMAT_VERSION = 1
CARD, WEIGHTS = "card.json", "weights.safetensors"
CANDIDATES = 6  # scored in one call


@dataclass(frozen=True, eq=False)
class ConicModel:
    weights: dict[str, Floats]
    card: dict[str, Any]

    @classmethod
    def load(cls, folder: Path | None = None) -> "ConicModel":
        """The model in `folder`, or the shipped one."""
        folder = folder or SHIPPED
        try:
            card = json.loads((folder / CARD).read_bytes())
            if (card["architecture"], card["format_version"]) != ("conic", FORMAT_VERSION):
                raise ValueError(f"its card is not that of a version {FORMAT_VERSION} conic model")
            return cls(safetensors.numpy.load_file(folder / WEIGHTS), card)
        except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
            raise InputError(
                f"{folder} is not a usable conic model ({error}): "
                "give a folder that rtseg-train --preset conic wrote."
            ) from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(safetensors.numpy.save(self.weights))
        card = {"format_version": FORMAT_VERSION, "architecture": "conic", **self.card}
        (folder / CARD).write_text(json.dumps(card, indent=2) + "\n", encoding="utf-8")

    def module(self) -> "nn.Module":
        import torch

        from rtseg.tools.conic_network import ConicNetwork

        module = ConicNetwork()
        module.load_state_dict({name: torch.tensor(value) for name, value in self.weights.items()})
        return module.eval()

    @property
    def network(self) -> Network:
        digest = hashlib.sha256(safetensors.numpy.save(self.weights))
        for source in ("conic_layer.py", "conic_network.py"):
            digest.update(Path(__file__).with_name(source).read_bytes())
        picture = (1, 1, PICTURE_SIDE, PICTURE_SIDE)
        shapes = picture, (1, PLACES, 8), (1, CANDIDATES, 3 + FIT_FEATURES)
        return Network("conic", digest.hexdigest(), shapes, self.module)
