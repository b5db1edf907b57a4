"""The conic network's weights and card."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rtseg import model_folder
from rtseg.model_folder import Tensors
from rtseg.tools.conic_inputs import FIT_FEATURES, PICTURE_SIDE, PLACES
from rtseg_engines import Network

if TYPE_CHECKING:
    from torch import nn

SHIPPED = model_folder.SHIPPED_MODELS / "conic"
CODE = [Path(__file__).with_name(name) for name in ("conic_layer.py", "conic_network.py")]
CANDIDATES = 6  # scored in one call


@dataclass(frozen=True, eq=False)
class ConicModel:
    weights: Tensors
    card: dict[str, Any]

    @classmethod
    def load(cls, folder: Path | None = None) -> ConicModel:
        """The model in `folder`, or the shipped one."""
        folder = folder or SHIPPED
        with model_folder.reading(folder, "conic model", "rtseg-train --preset conic"):
            card = model_folder.read_card(folder)
            if card["architecture"] != "conic":
                raise ValueError(f"its architecture is {card['architecture']!r}")
            return cls(model_folder.read_tensors(folder, "weights"), card)

    def save(self, folder: Path) -> None:
        card = {"architecture": "conic", **self.card}
        model_folder.write_model(folder, card, weights=self.weights)

    def module(self) -> nn.Module:
        from rtseg.tools.conic_network import ConicNetwork

        return model_folder.with_weights(ConicNetwork(), self.weights)

    @property
    def network(self) -> Network:
        picture = (1, 1, PICTURE_SIDE, PICTURE_SIDE)
        shapes = picture, (1, PLACES, 8), (1, CANDIDATES, 3 + FIT_FEATURES)
        return Network("conic", model_folder.digest_of(self.weights, *CODE), shapes, self.module)
