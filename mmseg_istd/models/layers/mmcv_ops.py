"""MMCV's compiled layers, made right for channels-last maps and mixed precision.

Their kernels read raw memory as contiguous, so any other layout gives wrong values and no error.
Importing this module needs the ops; :mod:`~mmseg_istd.models.layers.compiled` checks first.
"""

from collections.abc import Callable

import torch
from mmcv import ops
from torch import Tensor


class DeformableConv2d(ops.ModulatedDeformConv2dPack):
    """MMCV's ``DCNv2``, with its arguments and parameters."""

    def forward(self, x: Tensor) -> Tensor:
        return _in_contiguous_float32(self._convolve, x)

    def _convolve(self, x: Tensor) -> Tensor:
        # The parameters may be channels-last too, and then so is the output of `conv_offset`.
        predicted = self.conv_offset(x)
        offset, mask = predicted.tensor_split([2 * predicted.shape[1] // 3], dim=1)
        tensors = (tensor.contiguous() for tensor in (offset, mask.sigmoid(), self.weight))
        geometry = self.stride, self.padding, self.dilation, self.groups, self.deform_groups
        return ops.modulated_deform_conv2d(x, *tensors, self.bias, *geometry)


class Carafe(ops.CARAFEPack):
    """MMCV's ``carafe``, with its arguments and parameters."""

    def forward(self, x: Tensor) -> Tensor:
        return _in_contiguous_float32(super().forward, x)


class SyncBatchNorm(ops.SyncBatchNorm):
    """MMCV's ``MMSyncBN``, with its arguments and parameters."""

    def forward(self, x: Tensor) -> Tensor:
        return _in_contiguous_float32(super().forward, x)


def _in_contiguous_float32(op: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    with torch.autocast(x.device.type, enabled=False):
        out = op(x.float().contiguous())
    if out.requires_grad:
        out.register_hook(Tensor.contiguous)  # The backward kernels make the same assumption.
    return out.contiguous(memory_format=torch.channels_last)
