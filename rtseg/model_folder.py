"""A model is a folder: safetensors weights and a JSON card. Nothing in it is unpickled."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import safetensors
import safetensors.numpy

from rtseg.arrays import Floats
from rtseg.errors import InputError

if TYPE_CHECKING:
    from torch import nn

FORMAT_VERSION = 1
SHIPPED_MODELS = Path(__file__).with_name("weights")
CARD = "card.json"
FILES = (CARD, "weights.safetensors", "selectors.safetensors")

Tensors = dict[str, Floats]


@contextmanager
def reading(folder: Path, kind: str, command: str) -> Iterator[None]:
    """Whatever is missing or malformed becomes one line that names the folder."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{folder} is not a usable {kind} ({error}): give a folder that {command} wrote."
        ) from error


def read_card(folder: Path) -> dict[str, Any]:
    card: dict[str, Any] = json.loads((folder / CARD).read_bytes())
    if card["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder / CARD} was written by a newer rtseg: upgrade rtseg to use it.")
    return card


def read_tensors(folder: Path, name: str) -> Tensors:
    """A copy that broke off may have its full length, and would quietly find no tools."""
    with safetensors.safe_open(folder / f"{name}.safetensors", "numpy") as file:
        tensors = {key: file.get_tensor(key) for key in file.offset_keys()}
        checksum = (file.metadata() or {}).get("sha256")
    if checksum and checksum != digest_of(tensors):
        raise ValueError(f"{name}.safetensors is damaged")
    return tensors


def write_model(folder: Path, card: dict[str, Any], **files: Tensors) -> None:
    """An earlier model stays whole until all is written, and so does any that it is linked to."""
    text = json.dumps({"format_version": FORMAT_VERSION, **card}, indent=2, ensure_ascii=False)
    contents = {
        f"{name}.safetensors": safetensors.numpy.save(tensors, {"sha256": digest_of(tensors)})
        for name, tensors in files.items()
    }
    contents[CARD] = f"{text}\n".encode()
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder) as scratch:
        for name, content in contents.items():
            Path(scratch, name).write_bytes(content)
        for name in contents:
            Path(scratch, name).replace(folder / name)


def digest_of(weights: Tensors, *code: Path) -> str:
    """Covers the network's code too, so that a cached engine never outlives a change to it."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in code))
    for name in sorted(weights):
        digest.update(weights[name].tobytes())
    return digest.hexdigest()


def with_weights(module: nn.Module, weights: Tensors) -> nn.Module:
    import torch

    try:
        module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    except RuntimeError as error:
        raise InputError(
            "The model's weights do not fit the architecture in its card: "
            "use the files of one rtseg-train run together."
        ) from error
    return module.eval()
