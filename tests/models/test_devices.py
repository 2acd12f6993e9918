"""The same code under a compiler and on CUDA."""

import copy

import pytest
import torch
from mmseg.registry import MODELS

from tests.helpers import randomize

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def output_and_gradient(model, x):
    x = x.clone().requires_grad_()
    output = model(x).float()
    return output.cpu(), torch.autograd.grad(output.sum(), x)[0].cpu()


@pytest.fixture
def model(tiny_config):
    return randomize(MODELS.build(tiny_config().model)).eval()


@pytest.mark.parametrize("device", DEVICES)
def test_compiles_as_one_graph(model, device):
    x = torch.randn(2, 1, 21, 24)
    # Generating CPU code takes minutes, and tracing is what our code could break.
    backend = "inductor" if device == "cuda" else "eager"
    compiled = torch.compile(copy.deepcopy(model).to(device), fullgraph=True, backend=backend)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        actual = output_and_gradient(compiled, x.to(device))
    torch.testing.assert_close(actual, output_and_gradient(model, x), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_stays_close(model, device):
    x = torch.randn(2, 1, 21, 24)
    expected, _ = output_and_gradient(model, x)
    with torch.autocast(device):
        actual, gradient = output_and_gradient(model.to(device), x.to(device))
    assert (actual - expected).abs().max() < 0.05 * expected.abs().max()
    assert gradient.isfinite().all()
