"""Shortcuts that depend on a map's size, which an exported graph must not take."""

from collections.abc import Sequence

import torch
from torch import Tensor


def is_traced() -> bool:
    """Say whether a graph is being recorded that has to serve every size."""
    return torch.jit.is_tracing() or torch.compiler.is_exporting()


def crop(x: Tensor, size: Sequence[int]) -> Tensor:
    """Return a map's top left ``(H, W)``. A needless slice would cost a copy in training."""
    if is_traced() or x.shape[2:] != tuple(size):
        return x[:, :, : size[0], : size[1]]
    return x
