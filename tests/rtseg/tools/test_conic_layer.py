import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from rtseg.tools.conic import conic_engine
from rtseg.tools.conic_layer import ConicConvolution, towards


def every_pixel(height, width):
    return torch.tensor([[(x, y) for y in range(height) for x in range(width)]]).float()


def bilinear(picture, x, y):
    total = np.zeros(len(picture))
    for row in (math.floor(y), math.floor(y) + 1):
        for column in (math.floor(x), math.floor(x) + 1):
            if 0 <= row < picture.shape[1] and 0 <= column < picture.shape[2]:
                total += picture[:, row, column] * (1 - abs(y - row)) * (1 - abs(x - column))
    return total


def literal(layer, dilations, picture, point, place):
    kernel = layer.kernel.weight.detach().numpy().reshape(-1, len(picture), len(dilations), 3, 3)
    d = (point - place) / np.linalg.norm(point - place)
    n = np.array([-d[1], d[0]])
    output = layer.kernel.bias.detach().numpy().copy()
    for which, dilation in enumerate(dilations):
        for i in (-1, 0, 1):
            for j in (-1, 0, 1):
                sample = bilinear(picture, *(place + dilation * (i * d + j * n)))
                output += kernel[:, :, which, i + 1, j + 1] @ sample
    return output


@pytest.mark.parametrize("dilations", [(1,), (1.5, 4)])
def test_matches_the_definition_at_every_pixel(dilations):
    torch.manual_seed(0)
    layer = ConicConvolution(2, 3, dilations)
    pictures, places = torch.randn(2, 2, 6, 9), every_pixel(6, 9).expand(2, -1, -1)
    points = torch.tensor([[[3.3, 2.1], [-40, 7]], [[8.5, -3], [0.2, 5.4]]])
    vanishing = 2.5 * torch.cat([points, torch.ones(2, 2, 1)], -1)

    output = layer(pictures, places, towards(vanishing, places)).detach().numpy()

    expected = [
        [
            [literal(layer, dilations, picture, point, p) for p in places[0].numpy()]
            for point in each
        ]
        for picture, each in zip(pictures.numpy(), points.numpy(), strict=True)
    ]
    np.testing.assert_allclose(output, expected, atol=1e-4)


def test_is_a_plain_convolution_for_a_point_at_infinity():
    torch.manual_seed(0)
    layer, picture, places = ConicConvolution(1, 2), torch.randn(1, 1, 5, 7), every_pixel(5, 7)

    output = layer(picture, places, towards(torch.tensor([[[1.0, 0, 0]]]), places))

    kernel = layer.kernel.weight.view(2, 1, 3, 3).transpose(2, 3)
    plain = functional.conv2d(picture, kernel, layer.kernel.bias, padding=1)
    torch.testing.assert_close(output[0, 0].T, plain[0].flatten(1), atol=1e-5, rtol=0)


def test_gradients_are_finite_at_the_point_itself():
    picture, places = torch.ones(1, 1, 3, 3, requires_grad=True), every_pixel(3, 3)
    output = ConicConvolution(1, 1)(picture, places, towards(torch.ones(1, 1, 3), places))
    output.sum().backward()
    assert picture.grad.isfinite().all()
    assert picture.grad.any()


def test_the_compiled_network_is_finite_for_a_point_on_the_outline():
    engine = conic_engine(None)
    assert np.isfinite(engine(*map(np.ones, engine.network.input_shapes))).all()
