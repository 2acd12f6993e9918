import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from mmseg_istd.models.layers.winograd import WinogradConv2d
from tests.helpers import assert_same_values_and_gradients


@given(height=st.integers(23, 40), width=st.integers(23, 40), bias=st.booleans())
def test_equals_a_direct_convolution(height, width, bias):
    ours, direct = (kind(5, 7, 3, padding=1, bias=bias) for kind in (WinogradConv2d, nn.Conv2d))
    x = torch.randn(2, 5, height, width)
    assert_same_values_and_gradients(ours, direct, x)
    expected = ours(x)
    ours.freeze()
    torch.testing.assert_close(ours(x), expected)


@pytest.mark.parametrize("settings", [dict(stride=2), dict(dilation=2), dict(padding=0)])
def test_other_geometries_stay_right(settings):
    ours, direct = (
        kind(4, 4, 3, **dict(padding=1) | settings) for kind in (WinogradConv2d, nn.Conv2d)
    )
    assert_same_values_and_gradients(ours, direct, torch.randn(1, 4, 40, 40))


def test_needs_fewer_multiplications():
    def flops(kind):
        with FlopCounterMode(display=False) as counter:
            kind(256, 256, 3, padding=1)(torch.randn(1, 256, 32, 32))
        return counter.get_total_flops()

    assert flops(WinogradConv2d) < 0.4 * flops(nn.Conv2d)
