import copy
import io

import pytest
import torch
from torch import nn

from mmseg_istd.engine import SOAP


def descend(optimizer, loss, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
    return loss().item()


def test_a_vector_follows_adam_after_the_first_step():
    ours, theirs = (nn.Parameter(torch.ones(5)) for _ in range(2))
    descend(SOAP([ours], lr=0.1, eps=0), lambda: ours.sin().sum(), 8)
    descend(torch.optim.Adam([theirs], 0.1, (0.95, 0.99), eps=0), lambda: theirs.sin().sum(), 7)
    torch.testing.assert_close(ours, theirs)


def test_steps_turn_with_the_problem():
    """Unlike Adam's, they do not depend on the axes in which the weights are written."""
    gradients = torch.randn(45, 4, 4, dtype=torch.float64)
    left, right = torch.linalg.qr(torch.randn(2, 4, 4, dtype=torch.float64))[0]
    ends = []
    for sequence in (gradients, left @ gradients @ right):
        weight = nn.Parameter(torch.zeros(4, 4, dtype=torch.float64))
        optimizer = SOAP([weight])
        for weight.grad in sequence:
            optimizer.step()
        ends.append(weight.detach())
    torch.testing.assert_close(left @ ends[0] @ right, ends[1])


@pytest.mark.parametrize("channels", [4, 40], ids=["two axes", "three axes"])
def test_it_beats_adamw_where_inputs_are_correlated(channels):
    x = torch.randn(8, 1, 1, 1) + 0.05 * torch.randn(8, channels, 12, 12)
    start = nn.Conv2d(channels, 3, 3).to(memory_format=torch.channels_last)
    target = nn.Conv2d(channels, 3, 3)(x).detach()

    def final_loss(make):
        layer = copy.deepcopy(start)
        optimizer = make(layer.parameters(), lr=1e-2, weight_decay=0)
        return descend(optimizer, lambda: (layer(x) - target).square().mean(), 200)

    assert final_loss(SOAP) < final_loss(torch.optim.AdamW) / 2


def test_a_saved_state_resumes_exactly():
    layer, x = nn.Conv2d(40, 4, 3), torch.randn(2, 40, 5, 5)
    optimizer, saved = SOAP(layer.parameters()), io.BytesIO()
    descend(optimizer, lambda: layer(x).square().mean(), 15)
    torch.save(optimizer.state_dict(), saved)
    twin = copy.deepcopy(layer)
    resumed = SOAP(twin.parameters())
    resumed.load_state_dict(torch.load(io.BytesIO(saved.getvalue()), weights_only=True))
    descend(optimizer, lambda: layer(x).square().mean(), 10)
    descend(resumed, lambda: twin(x).square().mean(), 10)
    torch.testing.assert_close(twin.weight, layer.weight)
