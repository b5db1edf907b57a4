import pytest
import torch

from rtseg.errors import InputError
from rtseg.model_folder import with_weights
from rtseg.segmentation.model import Card, stored
from rtseg.segmentation.networks import SLIM_WIDTHS, MobileUNet, segmentation_network
from rtseg.training import pruning
from rtseg.training.recipe import recipe_for


def with_twin_channels(network):
    """Each block's spare channels become copies of others, so that none need be missed."""
    for block, width in zip(network.blocks(), SLIM_WIDTHS, strict=True):
        for name, value in block.state_dict().items():
            if (
                name.startswith(("conv_pw.", "bn1", "conv_dw", "bn2", "se.conv_expand"))
                and value.ndim
            ):
                value[width:] = value[: len(value) - width].clone()
    return network


def test_channels_that_others_repeat_are_dropped_without_changing_the_answer(monkeypatch):
    monkeypatch.setattr(pruning, "BATCHES", 8)
    torch.manual_seed(0)
    pictures = torch.rand(9, 32, 3, 64, 64)
    network = MobileUNet()
    with torch.no_grad():
        torch.optim.swa_utils.update_bn(pictures[:2], with_twin_channels(network))
        whole = network.eval()(pictures[-1])
        weights = stored(pruning.pruned(network, [(255 * batch,) for batch in pictures]))
        slim = with_weights(segmentation_network("slim_unet"), weights)(pictures[-1])
    assert (slim - whole).std() < 0.1 * whole.std()


@pytest.mark.parametrize("architecture", ["slim_unet", "paper_pair"])
def test_only_a_full_network_is_pruned_and_fine_tuning_keeps_any(architecture):
    card = Card(architecture, 128, "radii")
    with pytest.raises(InputError, match="--preset fresh"):
        recipe_for("slim", card)
    recipe = recipe_for("finetune", card)
    assert (recipe.architecture, recipe.size, recipe.layout) == (architecture, 128, "radii")
