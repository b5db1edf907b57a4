"""Train the conic network on synthetic masks."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rtseg.tools.conic_inputs import TOLERANCES_DEG, picture_input
from rtseg.tools.conic_model import ConicModel
from rtseg.tools.conic_network import ConicNetwork
from rtseg.training.checkpoint import Checkpoint
from rtseg.training.conic_examples import BARE, FITS, SHIFTS, Example, make_example
from rtseg.training.conic_scenes import random_scene
from rtseg.writable import make_writable

DEFAULT_STEPS = 25_000
BATCH = 32
NEW_EXAMPLES = 2  # made for each step; the rest of a batch has been seen before
MAX_EXAMPLES = 100_000  # 10 kB each
LEARNING_RATE = 6e-3
FITS_USED, SHIFTS_USED, BARE_USED = 4, 3, 1  # of an example's, in one step


def train_conic(
    folder: Path,
    seed: int = 0,
    steps: int = DEFAULT_STEPS,
    progress: Callable[[int, float], None] = lambda step, loss: None,
    control: Literal["no_blobs", "no_conic"] | None = None,
    say: Callable[[str], None] = lambda message: None,
) -> None:
    """Write a conic model to `folder`. `progress` gets the steps done and the last loss.

    A `control` leaves out the occluders or the conic layer, for the cross-test.
    """
    rng = np.random.default_rng([seed, 1])  # a stream that no evaluation's seed gives
    torch.manual_seed(seed)
    network = ConicNetwork()
    if control == "no_conic":
        network.conic.kernel.weight.requires_grad_(False).zero_()
    optimiser = torch.optim.AdamW(
        network.parameters(), LEARNING_RATE, weight_decay=0.02, fused=True
    )
    make_writable(folder)
    saved = folder / f"checkpoint-{control or 'conic'}-{seed}-{steps}.safetensors"
    checkpoint = Checkpoint(saved, network, [optimiser])
    if done := checkpoint.restore():
        say(f"Resuming from step {done}, once its examples are drawn again.")
    examples: list[Example] = []
    for step in range(steps):
        # Most examples are made early, so that none is seen far more often than another.
        while len(examples) < min(BATCH * (step + 1), NEW_EXAMPLES * steps, MAX_EXAMPLES):
            if example := make_example(random_scene(rng, blobs=control != "no_blobs"), rng):
                examples.append(example)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / 200, 1 - step / steps)
        *inputs, errors_deg = _batch(
            [examples[i] for i in rng.integers(len(examples), size=BATCH)], rng
        )
        if step < done:  # examples are too large to save, so a resumed run draws them again
            continue
        loss = _loss(network(*inputs), errors_deg)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        checkpoint.save_if_due(step + 1)
        progress(step + 1, loss.item())
    weights = {name: value.half().numpy() for name, value in network.state_dict().items()}
    card = {
        "parameters": sum(value.size for value in weights.values()),
        "tolerances_deg": TOLERANCES_DEG,
        "training": {
            "data": "synthetic masks",
            "examples": len(examples),
            "steps": steps,
            "seed": seed,
            "control": control,
        },
        "terms": "Apache-2.0",
    }
    ConicModel(weights, card).save(folder)
    saved.unlink(missing_ok=True)


def _batch(examples: list[Example], rng: np.random.Generator) -> list[Tensor]:
    """Pictures, outlines, candidates and their errors."""
    masks, outlines, candidates, errors = (
        np.stack(column) for column in zip(*examples, strict=True)
    )
    # One tall picture blurs in one call; each canvas's empty margin keeps them apart.
    tall = np.unpackbits(masks.reshape(-1, masks.shape[2]), axis=1) * np.uint8(255)
    pictures = picture_input(tall).reshape(len(examples), 1, masks.shape[1] // 2, -1)
    shifts = FITS + rng.permutation(SHIFTS)[:SHIFTS_USED]
    bare = FITS + SHIFTS + rng.permutation(BARE)[:BARE_USED]
    used = np.concatenate([rng.permutation(FITS)[:FITS_USED], shifts, bare])
    arrays = pictures, outlines, candidates[:, used], errors[:, used]
    return [torch.from_numpy(array).float() for array in arrays]


def _loss(logits: Tensor, errors_deg: Tensor) -> Tensor:
    """Cross-entropy on being within each tolerance, with the edge of a tolerance softened."""
    margin = (logits.new_tensor(TOLERANCES_DEG) / (errors_deg[..., None] + 1e-3)).log()
    return functional.binary_cross_entropy_with_logits(logits, (6 * margin).sigmoid())
