"""Handing channels-last maps from part to part, without any other model's part seeing one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor


class _FeatureMaps(tuple):
    """A tuple that gives out each map in the default layout.

    MMCV's compiled ops are silently wrong on channels-last maps, and any stock head may hold one.
    """

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _FeatureMaps(item) if isinstance(index, slice) else item.contiguous()

    def __iter__(self) -> Iterator[Tensor]:
        return map(Tensor.contiguous, super().__iter__())


def hand_over(maps: Iterable[Tensor]) -> tuple[Tensor, ...]:
    """Return maps that the next part reads in the default layout, unless it calls ``take_over``."""
    if torch.compiler.is_compiling():  # The compiler drops the copies that nothing needs.
        return tuple(feature.contiguous() for feature in maps)
    return _FeatureMaps(maps)


def take_over(maps: Sequence[Tensor]) -> Sequence[Tensor]:
    """Return another part's maps in the layout that they have."""
    return tuple(tuple.__iter__(maps)) if isinstance(maps, _FeatureMaps) else maps
