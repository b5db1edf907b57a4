import numpy as np
import pytest

from rtseg.errors import InputError
from rtseg.tools.conic_model import ConicModel
from rtseg.training import checkpoint
from rtseg.training.conic import train_conic


def test_training_lowers_the_loss_and_writes_a_model(tmp_path):
    losses = []
    train_conic(tmp_path, seed=1, steps=80, progress=lambda step, loss: losses.append(loss))
    model = ConicModel.load(tmp_path)
    assert np.mean(losses[-10:]) < 0.8 * losses[0]
    assert model.card["training"]["steps"] == len(losses) == 80
    assert {value.dtype for value in model.weights.values()} == {np.dtype(np.float16)}
    assert model.network.digest != ConicModel.load().network.digest


def test_a_killed_run_resumes_to_the_very_same_weights(tmp_path, monkeypatch):
    def kill(step, _):
        if step == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "EVERY_S", 0)
    whole, resumed, steps = tmp_path / "whole", tmp_path / "resumed", []
    train_conic(whole, steps=4)
    with pytest.raises(KeyboardInterrupt):
        train_conic(resumed, steps=4, progress=kill)
    train_conic(resumed, steps=4, progress=lambda step, _: steps.append(step))
    assert steps == [3, 4]
    assert ConicModel.load(resumed).network.digest == ConicModel.load(whole).network.digest
    assert not list(resumed.glob("checkpoint*"))


@pytest.mark.parametrize("card", ["", "[]", '{"architecture": "other", "format_version": 1}'])
def test_a_foreign_folder_is_refused(tmp_path, card):
    ConicModel.load().save(tmp_path)
    (tmp_path / "card.json").write_text(card)
    with pytest.raises(InputError, match="not a usable conic model"):
        ConicModel.load(tmp_path)
