from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from rtseg.errors import InputError
from rtseg.segmentation.model import Model
from rtseg.training import checkpoint, descent, losses
from rtseg.training.batches import FOREIGN, USUAL
from rtseg.training.depthwise import speed_up_depthwise
from rtseg.training.recipe import PRESETS
from scenes import tissue


def broadened(tmp_path, pictures, mislabelled, steps=2):
    masks = torch.zeros(len(pictures), 1, 64, 64)
    masks[mislabelled] = 255
    batch = pictures, masks, torch.ones_like(masks)
    network = Model.load().module()
    recipe = replace(PRESETS["broaden"], steps=steps, optimiser="adamw")  # quicker than Muon
    training = descent.Descent(network, recipe, tmp_path / "checkpoint")
    list(training.run(SimpleNamespace(loader=lambda *_: [batch] * steps)))
    (tmp_path / "checkpoint").unlink()
    return network


def test_broadening_learns_from_foreign_labels_alone_and_leaves_the_batch_norms(tmp_path):
    def changed(network):
        state = network.state_dict()
        return [name for name, value in plain.items() if not torch.equal(value, state[name])]

    pictures = torch.randint(256, (4, 3, 64, 64), generator=torch.manual_seed(0))
    plain = broadened(tmp_path, pictures, []).state_dict()
    assert changed(broadened(tmp_path, pictures, FOREIGN))
    assert not changed(broadened(tmp_path, pictures, USUAL))
    assert not any("running" in name for name in changed(Model.load().module()))


def test_broadening_keeps_the_old_answers_on_usual_scenes(tmp_path, monkeypatch):
    def drift():
        networks = broadened(tmp_path, pictures, FOREIGN, steps=20), Model.load().module().eval()
        new, old = (network(pictures[USUAL] / 255).sigmoid() for network in networks)
        return (new - old).abs().mean()

    red = torch.from_numpy(tissue(64, 64)).permute(2, 0, 1)
    pictures = torch.stack([red.flip(0), red])
    anchored = drift()
    monkeypatch.setattr(losses, "ANCHOR_WEIGHT", 0)
    assert anchored < drift() / 2


@pytest.mark.parametrize(
    "damage",
    [lambda b: b[:-8], lambda b: b[:-8] + bytes(8), lambda b: b.replace(b"bias", b"bIas")],
    ids=["cut short", "never filled", "misnamed"],
)
def test_a_damaged_checkpoint_is_named(tmp_path, damage):
    path = tmp_path / "checkpoint.safetensors"
    saved = checkpoint.Checkpoint(path, torch.nn.Linear(4, 4), [])
    saved.save(7)
    assert saved.restore() == 7
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="damaged: delete it"):
        saved.restore()


@pytest.mark.parametrize("kernel", [3, 5])
def test_the_faster_depthwise_gradient_is_the_true_one(kernel):
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(4, 4, kernel, 2, kernel // 2, groups=4, bias=False)
    features = torch.randn(2, 4, 8, 8, requires_grad=True)
    wanted = [features, layer.weight]
    plain = torch.autograd.grad(layer(features).square().sum(), wanted)
    speed_up_depthwise(layer)
    torch.testing.assert_close(torch.autograd.grad(layer(features).square().sum(), wanted), plain)
