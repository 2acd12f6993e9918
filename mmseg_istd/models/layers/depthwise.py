"""Same-size depthwise convolution that stays on the CPU's fast kernels when it trains."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.grad import conv2d_weight

Pair = tuple[int, int]

# oneDNN's depthwise gradient kernels take no dilation and at most this many columns. Beyond
# that it falls back to a matrix product per channel, which is 10 to 30 times slower.
_FAST_COLUMNS = 3


def same_padding(kernel_size: tuple[int, ...], dilation: tuple[int, ...]) -> tuple[Pair, Pair]:
    """Return the ``(top, bottom), (left, right)`` padding under which a map keeps its size."""
    rows, columns = (step * (size - 1) for size, step in zip(kernel_size, dilation, strict=True))
    return (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)


@contextmanager
def without_cpu_autocast(x: Tensor) -> Iterator[Tensor]:
    """Yield ``x`` for work that must stay out of the CPU's slow bfloat16 depthwise kernels."""
    if x.is_cpu and torch.is_autocast_enabled("cpu"):
        with torch.autocast("cpu", enabled=False):
            yield x.float()
    else:
        yield x


def depthwise_conv2d(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, dilation: tuple[int, ...] = (1, 1)
) -> Tensor:
    """Convolve each channel with its own kernel, zero-padded so that the size is kept.

    Shape:
        - x: ``(N, C, H, W)``, fastest in channels-last
        - weight: ``(C, 1, kH, kW)``
        - output: ``(N, C, H, W)``
    """
    padding = same_padding(weight.shape[2:], dilation)
    has_slow_gradient = weight.shape[3] > _FAST_COLUMNS or max(dilation) > 1
    if x.is_cpu and has_slow_gradient and torch.is_grad_enabled():
        return _FastGradient.apply(x, weight, bias, padding, dilation)
    return _convolve(x, weight, bias, padding, dilation)


class DepthwiseConv2d(nn.Conv2d):
    """:func:`depthwise_conv2d` with the parameters of an ``nn.Conv2d``."""

    def __init__(
        self,
        channels: int,
        kernel_size: int | Pair,
        *,
        dilation: int | Pair = 1,
        bias: bool = True,
    ) -> None:
        super().__init__(
            channels, channels, kernel_size, 1, "same", dilation, groups=channels, bias=bias
        )

    def forward(self, x: Tensor) -> Tensor:
        with without_cpu_autocast(x) as x:
            return depthwise_conv2d(x, self.weight, self.bias, self.dilation)


def _convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    padding: tuple[Pair, Pair],
    dilation: tuple[int, ...],
) -> Tensor:
    (top, bottom), (left, right) = padding
    if (top, left) != (bottom, right):
        x, top, left = F.pad(x, (left, right, top, bottom)), 0, 0
    return F.conv2d(x, weight, bias, 1, (top, left), dilation, groups=weight.shape[0])


class _FastGradient(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        padding: tuple[Pair, Pair],
        dilation: tuple[int, ...],
    ) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.padding, ctx.dilation = padding, dilation
        return _convolve(x, weight, bias, padding, dilation)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        (top, bottom), (left, right) = ctx.padding
        grad = grad.contiguous(memory_format=torch.channels_last)
        grad_x = grad_weight = grad_bias = None
        if ctx.needs_input_grad[0]:
            mirrored = (bottom, top), (right, left)
            grad_x = _convolve(grad, weight.flip(2, 3), None, mirrored, ctx.dilation)
        if ctx.needs_input_grad[1]:
            undilated = _kernel_gradient(x, grad, ctx.padding)
            grad_weight = undilated[:, :, :: ctx.dilation[0], :: ctx.dilation[1]]
        if ctx.needs_input_grad[2]:
            grad_bias = grad.sum((0, 2, 3))
        return grad_x, grad_weight, grad_bias, None, None


def _kernel_gradient(x: Tensor, grad: Tensor, padding: tuple[Pair, Pair]) -> Tensor:
    """Find the gradient of the undilated kernel that ``padding`` spans, in narrow slabs."""
    (top, bottom), (left, right) = padding
    channels, width = x.shape[1], x.shape[3]
    rows, columns = top + bottom + 1, left + right + 1
    padded = F.pad(x, (left, right, top, bottom))
    slabs = []
    for first in range(0, columns, _FAST_COLUMNS):
        count = min(_FAST_COLUMNS, columns - first)
        window = padded[..., first : first + width + count - 1]
        shape = (channels, 1, rows, count)
        slabs.append(conv2d_weight(window, shape, grad, groups=channels))
    return torch.cat(slabs, dim=3)
