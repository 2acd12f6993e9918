"""Same-size depthwise convolution that stays on the CPU's fast kernels when it trains."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.grad import conv2d_weight

Pair = tuple[int, int]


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


def trains_eagerly_on_cpu(x: Tensor) -> bool:
    """Say whether our own backward passes apply. CUDA and compilers do as well without them."""
    return x.is_cpu and torch.is_grad_enabled() and not torch.compiler.is_compiling()


def depthwise_conv2d(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, dilation: tuple[int, ...] = (1, 1)
) -> Tensor:
    """Convolve each channel with its own kernel, zero-padded so that the size is kept.

    Shape:
        - x: ``(N, C, H, W)``, fastest in channels-last
        - weight: ``(C, 1, kH, kW)``
        - output: ``(N, C, H, W)``
    """
    rows, columns = weight.shape[2:]
    has_slow_gradient = columns > 1 and (columns > 3 or max(dilation) > 1)
    if has_slow_gradient and rows % 2 and columns % 2 and trains_eagerly_on_cpu(x):
        return _FastGradient.apply(x, weight, bias, dilation)
    return _convolve(x, weight, bias, dilation)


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


def _convolve(x: Tensor, weight: Tensor, bias: Tensor | None, dilation: tuple[int, ...]) -> Tensor:
    (top, bottom), (left, right) = same_padding(tuple(map(int, weight.shape[2:])), dilation)
    if (top, left) != (bottom, right):
        x, top, left = F.pad(x, (left, right, top, bottom)), 0, 0
    return F.conv2d(x, weight, bias, 1, (top, left), dilation, groups=int(weight.shape[0]))


class _FastGradient(torch.autograd.Function):
    """oneDNN's depthwise gradient kernels take no dilation and at most three columns. Beyond that
    it falls back to a matrix product per channel, which is 10 to 30 times slower."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, dilation: tuple[int, ...]
    ) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.dilation = dilation
        return _convolve(x, weight, bias, dilation)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        grad = grad.contiguous(memory_format=torch.channels_last)
        grad_x = grad_weight = grad_bias = None
        if ctx.needs_input_grad[0]:
            grad_x = _convolve(grad, weight.flip(2, 3), None, ctx.dilation)
        if ctx.needs_input_grad[1]:
            grad_weight = torch.empty_like(weight)
            reach, centre = ctx.dilation[0] * (weight.shape[2] // 2), weight.shape[3] // 2
            for offset in range(1, centre + 1):
                columns = _three_columns(x, grad, reach, offset * ctx.dilation[1])
                window = slice(centre - offset, centre + offset + 1, offset)
                grad_weight[..., window] = columns[:, :, :: ctx.dilation[0]]
        if ctx.needs_input_grad[2]:
            grad_bias = grad.sum((0, 2, 3))
        return grad_x, grad_weight, grad_bias, None


def _three_columns(x: Tensor, grad: Tensor, reach: int, spacing: int) -> Tensor:
    """Find a kernel's gradient in the rows within ``reach``, at columns 0 and ``±spacing``.

    With each run of ``spacing`` pixels read as the channels of one, these are adjacent columns.
    """
    batch, channels, height, width = x.shape
    if width % spacing:
        x, grad = (F.pad(map_, (0, -width % spacing)) for map_ in (x, grad))
    groups = spacing * channels
    x, grad = (
        map_.permute(0, 2, 3, 1).reshape(batch, height, -1, groups).permute(0, 3, 1, 2)
        for map_ in (x, grad)
    )
    shape = groups, 1, 2 * reach + 1, 3
    by_phase = conv2d_weight(x, shape, grad, padding=(reach, 1), groups=groups)
    return by_phase.unflatten(0, (spacing, channels)).sum(0)
