import math

import pytest
import torch

from mmseg_istd.models import BCELoss, SoftIoULoss

each_loss = pytest.mark.parametrize("loss", [BCELoss(), SoftIoULoss(), SoftIoULoss(per_image=True)])


@pytest.fixture
def labels():
    return (torch.rand(2, 9, 9) < 0.1).long()


@each_loss
def test_zero_at_perfection(loss, labels):
    assert loss(80 * (labels[:, None] - 0.5), labels) == pytest.approx(0, abs=1e-6)
    assert loss(-80 * (labels[:, None] - 0.5), labels) > 0.9


@each_loss
def test_ignored_pixels_count_for_nothing(loss, labels):
    logits = torch.randn(2, 1, 9, 9, requires_grad=True)
    labels[:, 6:] = 255
    value = loss(logits, labels)
    torch.testing.assert_close(value, loss(logits[:, :, :6], labels[:, :6]))
    assert not torch.autograd.grad(value, logits)[0][:, :, 6:].any()


@each_loss
@pytest.mark.parametrize("label", [0, 255])
@pytest.mark.parametrize("logit", [-1e4, 0.0, 1e4])
def test_finite_without_targets(loss, label, logit):
    logits = torch.full((1, 1, 300, 300), logit, dtype=torch.float16, requires_grad=True)
    value = loss(logits, torch.full((1, 300, 300), label))
    assert value.isfinite() and torch.autograd.grad(value, logits)[0].isfinite().all()


@each_loss
def test_two_channels_are_read_as_a_softmax(loss, labels):
    logits = torch.randn(2, 2, 9, 9)
    one_channel = logits.softmax(1)[:, 1:].logit()
    torch.testing.assert_close(loss(logits, labels), loss(one_channel, labels))


def test_known_values():
    even_odds, labels = torch.zeros(2, 1, 2, 2), torch.zeros(2, 2, 2).long()
    labels[0, 0, 0] = 1
    assert BCELoss(loss_weight=2)(even_odds, labels) == pytest.approx(2 * math.log(2))
    assert SoftIoULoss()(even_odds, labels) == pytest.approx(1 - 1.5 / 5.5)
    per_image = SoftIoULoss(per_image=True)(even_odds, labels)
    assert per_image == pytest.approx(1 - (1.5 / 3.5 + 1 / 3) / 2)
