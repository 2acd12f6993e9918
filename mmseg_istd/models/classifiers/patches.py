"""A learned description of the square of pixels around each pixel."""

import numpy as np
import torch
from mmcv.cnn import build_conv_layer
from torch import Tensor, nn

from mmseg_istd.errors import InputError
from mmseg_istd.models.layers.compiled import deformable_cfg

PATCH_SIZE = 7


def cut_patches(values: np.ndarray, positions: np.ndarray, size: int) -> np.ndarray:
    """Cut ``(N, C * size * size)`` from an ``(H, W, C)`` map, whose edge pixels are repeated."""
    if size < 3 or size % 2 == 0:
        raise InputError(f"the size of a patch must be odd and at least 3, not {size}")
    height, width, channels = values.shape
    steps = np.arange(size) - size // 2
    rows = (positions[:, None] // width + steps).clip(0, height - 1)
    columns = (positions[:, None] % width + steps).clip(0, width - 1)
    patches = values[rows[:, :, None], columns[:, None, :]]
    return patches.transpose(0, 3, 1, 2).reshape(len(positions), channels * size * size)


class PatchEncoder(nn.Module):
    """Replace the patch at the end of each state by the mean of a 3×3 convolution's activations.

    Each member of a DQN has its own convolution, which so never sees its held-out labels.

    Args:
        members: The number of convolutions.
        in_channels: Channels of a patch.
        size: Its side.
        channels: Width of the description.
        dcn: ``dict(type='DCNv2')`` lets the convolution learn where in the patch to look.

    Shape:
        ``(N, rest + in_channels * size * size) -> (members, N, rest + channels)``
    """

    def __init__(
        self,
        members: int,
        in_channels: int,
        size: int = PATCH_SIZE,
        channels: int = 16,
        dcn: dict | None = None,
    ) -> None:
        super().__init__()
        self.channels, self.patch_shape = channels, torch.Size((in_channels, size, size))
        conv_cfg = None if dcn is None else deformable_cfg(dcn)
        self.convs = nn.ModuleList(
            build_conv_layer(conv_cfg, in_channels, channels, 3) for _ in range(members)
        )

    def forward(self, states: Tensor) -> Tensor:
        rest, patches = states.tensor_split([-self.patch_shape.numel()], dim=-1)
        patches = patches.unflatten(-1, self.patch_shape)
        described = torch.stack([conv(patches).relu().mean((2, 3)) for conv in self.convs])
        return torch.cat([rest.expand(len(described), -1, -1), described], dim=-1)
