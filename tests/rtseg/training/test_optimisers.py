import pytest
import torch

from rtseg.training.optimisers import orthogonalised


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(16, 200), (160, 40), (24, 24)])
def test_weak_and_strong_directions_get_about_the_same_step(shape, dtype):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    strengths = torch.logspace(-3, -4.5, min(shape))
    result = orthogonalised((left * strengths @ right).to(dtype)).float()
    along = (left.T @ result @ right.T).diagonal()
    assert along.min() > 0.6
    assert along.max() < 1.25


def test_no_gradient_gives_no_step():
    assert not orthogonalised(torch.zeros(16, 32)).any()
