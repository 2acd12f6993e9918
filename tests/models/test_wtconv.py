import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmcv.cnn import ConvModule, build_conv_layer
from torch import nn

from benchmarks.plain import PlainWTConv2d
from mmseg_istd.models import WTConv2d
from mmseg_istd.models.layers.depthwise import DepthwiseConv2d
from tests.helpers import assert_same_values_and_gradients, randomize

sides = st.integers(1, 21)
BRICK = dict(type="WTConv2d")


@given(
    height=sides,
    width=sides,
    kernel=st.sampled_from([1, 3, 5, 7]),
    levels=st.integers(0, 4),
    wavelet=st.sampled_from(["haar", "db4", "sym3", "bior1.3"]),
)
def test_equals_its_equations(height, width, kernel, levels, wavelet):
    ours, plain = (
        kind(3, 3, kernel, wt_levels=levels, wt_type=wavelet) for kind in (WTConv2d, PlainWTConv2d)
    )
    assert_same_values_and_gradients(randomize(ours), plain, torch.randn(2, 3, height, width))


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@given(
    size=st.tuples(sides, sides),
    kernel=st.tuples(st.integers(1, 7), st.integers(1, 7)),
    dilation=st.tuples(st.integers(1, 3), st.integers(1, 3)),
)
def test_depthwise_equals_torch(size, kernel, dilation):
    oracle = nn.Conv2d(8, 8, kernel, padding="same", dilation=dilation, groups=8)
    ours = DepthwiseConv2d(8, kernel, dilation=dilation)
    assert_same_values_and_gradients(ours, oracle, torch.randn(2, 8, *size))


@pytest.mark.parametrize("size", [(1, 1), (1, 6), (7, 1), (13, 17), (32, 31)])
def test_any_size_keeps_its_shape(size):
    assert WTConv2d(2, 2, wt_levels=3)(torch.randn(1, 2, *size)).shape == (1, 2, *size)


@given(
    kernel=st.integers(1, 5),
    stride=st.integers(1, 3),
    padding=st.integers(0, 3),
    dilation=st.integers(1, 2),
    groups=st.sampled_from([1, 2]),
)
def test_brick_stands_in_for_a_dense_convolution(kernel, stride, padding, dilation, groups):
    arguments = 4, 6, kernel, stride, padding, dilation, groups
    x = torch.randn(2, 4, 12, 15)
    dense = nn.Conv2d(*arguments)
    assert build_conv_layer(BRICK, *arguments)(x).shape == dense(x).shape

    # Without wavelet levels it is a separable convolution, which a dense one can equal exactly.
    layer = build_conv_layer(dict(BRICK, wt_levels=0), *arguments)
    kernels = layer.base_conv.weight.view(groups, 1, -1, kernel, kernel)
    mixing = layer.pointwise.weight.unflatten(0, (groups, -1))
    dense.load_state_dict(dict(weight=(mixing * kernels).flatten(0, 1), bias=layer.pointwise.bias))
    torch.testing.assert_close(layer(x), dense(x))


def test_only_the_brick_mixes_equal_channels():
    def first_channel_reaches_the_second(layer):
        x = torch.randn(1, 4, 8, 8, requires_grad=True)
        return torch.autograd.grad(layer(x)[:, 1].sum(), x)[0][:, 0].any()

    assert not first_channel_reaches_the_second(WTConv2d(4, 4))
    assert first_channel_reaches_the_second(ConvModule(4, 4, 3, conv_cfg=BRICK, act_cfg=None))
    assert not first_channel_reaches_the_second(build_conv_layer(BRICK, 4, 4, 3, groups=4))
    assert WTConv2d(4, 6)(torch.randn(1, 4, 5, 5)).shape == (1, 6, 5, 5)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision(dtype):
    layer, x = WTConv2d(4, 8), torch.randn(2, 4, 9, 12)
    expected = layer(x)
    with torch.autocast("cpu", dtype):
        mixed = layer(x.to(dtype))
    converted = WTConv2d(4, 8).to(dtype)
    converted.load_state_dict(layer.state_dict())
    for module, output in ((layer, mixed), (converted, converted(x.to(dtype)))):
        assert output.dtype == dtype
        torch.testing.assert_close(output.float(), expected, atol=0.03, rtol=0.03)
        output.sum().backward()
        assert all(parameter.grad.isfinite().all() for parameter in module.parameters())


def test_filters_are_never_trained_or_decayed():
    layer = WTConv2d(2, 2)
    before = [buffer.clone() for buffer in layer.buffers()]
    optimizer = torch.optim.AdamW(layer.parameters(), lr=0.1, weight_decay=0.5)
    layer(torch.randn(1, 2, 8, 8)).sum().backward()
    optimizer.step()
    assert len(before) == 2
    assert all(map(torch.equal, before, layer.buffers()))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_keeps_the_memory_format_of_its_input(layout):
    x = torch.randn(2, 4, 9, 9).contiguous(memory_format=layout)
    assert WTConv2d(4, 4, stride=2)(x).is_contiguous(memory_format=layout)
