"""Winograd's F(4×4, 3×3) convolution (Lavin and Gray, CVPR 2016), for wide layers on the CPU."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.models.layers.tracing import is_traced

_TILE, _SPAN = 4, 6
# Five interpolation points, chosen to round little in float32; the sixth is infinity.
_POINTS = (0.0, 1.0, -1.0, 0.5, -2.0)
# Below these, the transforms cost more than they save.
MIN_CHANNELS = 128
_MIN_PIXELS = 1024


def _evaluation(coefficients: int) -> np.ndarray:
    """Return the matrix that evaluates a polynomial at the six points."""
    return np.vstack([np.vander(_POINTS, coefficients, increasing=True), np.eye(coefficients)[-1]])


def _on_both_axes(matrix: np.ndarray) -> Tensor:
    return torch.from_numpy(np.kron(matrix, matrix)).float()


_KERNEL_POINTS = _on_both_axes(_evaluation(3))
_OUTPUT_POINTS = _on_both_axes(_evaluation(_TILE))
_INPUT_POINTS = _on_both_axes(np.linalg.inv(_evaluation(_SPAN)).T)


class WinogradConv2d(nn.Conv2d):
    r"""``nn.Conv2d``, in a quarter of the multiplications where that pays.

    Each 6×6 input tile :math:`d` gives a 4×4 output tile :math:`A^T [(G g G^T) \odot (B^T d B)] A`.
    :math:`G` and :math:`A` evaluate polynomials at six points, and :math:`B` interpolates. This
    applies to a dense 3×3 kernel of stride 1 and padding 1, in float32 on the CPU, where PyTorch
    has no such kernel. Everything else takes ``nn.Conv2d``'s own path.
    """

    _frozen_points: Tensor | None = None

    def freeze(self) -> None:
        """Transform the kernel once, for a layer whose weights will not change again."""
        self._frozen_points = _kernel_points(self.weight.detach().float().cpu())

    def forward(self, x: Tensor) -> Tensor:
        if not self._pays_for(x):
            return super().forward(x)
        if self._frozen_points is None:
            out = _Winograd.apply(x, self.weight)
        else:
            out = _convolve(_input_points(x), self._frozen_points, x.shape)
        return out if self.bias is None else out.add_(self.bias[:, None, None])

    def _pays_for(self, x: Tensor) -> bool:
        return (
            x.is_cpu
            and x.dtype == torch.float32
            and not (
                torch.is_autocast_enabled("cpu") or torch.compiler.is_compiling() or is_traced()
            )
            and (self.kernel_size, self.groups, self.padding_mode) == ((3, 3), 1, "zeros")
            and self.stride == self.padding == self.dilation == (1, 1)
            and x.numel() >= _MIN_PIXELS * self.in_channels
        )


class _Winograd(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor) -> Tensor:
        points = _input_points(x)
        ctx.save_for_backward(points, weight)
        return _convolve(points, _kernel_points(weight), x.shape)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        points, weight = ctx.saved_tensors
        mirrored = _kernel_points(weight.transpose(0, 1).flip(2, 3))
        grad_x = _convolve(_input_points(grad), mirrored, grad.shape)
        by_point = _transform(_OUTPUT_POINTS, _tiles(grad, border=0)).transpose(1, 2) @ points
        grad_weight = _transform(_KERNEL_POINTS.T, by_point).unflatten(0, (3, 3))
        return grad_x, grad_weight.permute(2, 3, 0, 1)


def _tiles(x: Tensor, border: int) -> Tensor:
    """Cut a map into ``(pixels of a tile, tiles, C)``, each tile with a border."""
    _, channels, height, width = x.shape
    margins = border, border + -width % _TILE, border, border + -height % _TILE
    x, side = F.pad(x.permute(0, 2, 3, 1), (0, 0, *margins)), _TILE + 2 * border
    tiles = x.unfold(1, side, _TILE).unfold(2, side, _TILE).permute(4, 5, 0, 1, 2, 3)
    return tiles.reshape(side * side, -1, channels)


def _transform(matrix: Tensor, stack: Tensor) -> Tensor:
    return (matrix @ stack.flatten(1)).unflatten(1, stack.shape[1:])


def _input_points(x: Tensor) -> Tensor:
    return _transform(_INPUT_POINTS, _tiles(x, border=1))


def _kernel_points(weight: Tensor) -> Tensor:
    return _transform(_KERNEL_POINTS, weight.permute(2, 3, 0, 1).flatten(0, 1)).transpose(1, 2)


def _convolve(input_points: Tensor, kernel_points: Tensor, input_shape: torch.Size) -> Tensor:
    batch, _, height, width = input_shape
    rows, columns = -(-height // _TILE), -(-width // _TILE)
    tiles = _transform(_OUTPUT_POINTS.T, input_points @ kernel_points)
    tiles = tiles.view(_TILE, _TILE, batch, rows, columns, -1).permute(2, 3, 0, 4, 1, 5)
    out = tiles.reshape(batch, rows * _TILE, columns * _TILE, -1)[:, :height, :width]
    # Autograd forbids changing a view in place, which the layers that follow may do.
    return out.contiguous().permute(0, 3, 1, 2).detach()
