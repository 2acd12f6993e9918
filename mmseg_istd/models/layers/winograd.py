"""Winograd's F(4×4, 3×3) convolution (Lavin and Gray, CVPR 2016), for inference on the CPU."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

_TILE, _SPAN = 4, 6
# Five interpolation points, chosen to round little in float32; the sixth is infinity.
_POINTS = (0.0, 1.0, -1.0, 0.5, -2.0)


class WinogradConv2d(nn.Module):
    r"""A trained 3×3 convolution of stride 1 and padding 1, in a quarter of the multiplications.

    Each 6×6 input tile :math:`d` gives a 4×4 output tile :math:`A^T [(G g G^T) \odot (B^T d B)] A`.
    :math:`G` and :math:`A` evaluate polynomials at six points, and :math:`B` interpolates. The
    transforms cost passes over memory, so this pays only for wide layers.

    Shape:
        - input: ``(N, C_in, H, W)``
        - output: ``(N, C_out, H, W)``
    """

    weight: Tensor
    bias: Tensor
    to_points: Tensor
    from_points: Tensor

    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        taps = conv.weight.detach().double().permute(2, 3, 1, 0).flatten(0, 1)
        buffers = {
            "weight": torch.tensordot(_on_both_axes(_evaluation(3)), taps, dims=1),
            "bias": torch.zeros(conv.out_channels) if conv.bias is None else conv.bias.detach(),
            "to_points": _on_both_axes(np.linalg.inv(_evaluation(_SPAN)).T),
            "from_points": _on_both_axes(_evaluation(_TILE).T),
        }
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor.float())

    def forward(self, x: Tensor) -> Tensor:
        batch, channels, height, width = x.shape
        x = F.pad(x.permute(0, 2, 3, 1), (0, 0, 1, 1 + -width % _TILE, 1, 1 + -height % _TILE))
        tiles = x.unfold(1, _SPAN, _TILE).unfold(2, _SPAN, _TILE).permute(4, 5, 0, 1, 2, 3)
        rows, columns = tiles.shape[3:5]
        points = self.to_points @ tiles.reshape(_SPAN**2, -1)
        products = torch.bmm(points.view(_SPAN**2, -1, channels), self.weight)
        out = (self.from_points @ products.flatten(1)).view(_TILE, _TILE, batch, rows, columns, -1)
        out = out.permute(2, 3, 0, 4, 1, 5).reshape(batch, rows * _TILE, columns * _TILE, -1)
        return out[:, :height, :width].add_(self.bias).permute(0, 3, 1, 2)


def _evaluation(coefficients: int) -> np.ndarray:
    """Return the matrix that evaluates a polynomial at the six points."""
    return np.vstack([np.vander(_POINTS, coefficients, increasing=True), np.eye(coefficients)[-1]])


def _on_both_axes(matrix: np.ndarray) -> Tensor:
    return torch.from_numpy(np.kron(matrix, matrix))
