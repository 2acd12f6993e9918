"""Late fusion: ``(N, modalities, classes)`` logits to ``(N, classes)`` log-probabilities.

Equal logits stand for a modality that has no data at the pixel.
"""

from itertools import pairwise

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F


class Maxout(nn.Linear):
    """Each unit is the largest of ``pieces`` linear functions (Eq. 40 to 44).

    With ``rising``, the weights count by their size, so no output falls when an input grows.
    """

    def __init__(self, in_features: int, units: int, pieces: int, *, rising: bool = False) -> None:
        super().__init__(in_features, pieces * units)
        self.pieces, self.rising = pieces, rising

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = F.linear(inputs, self.weight.abs() if self.rising else self.weight, self.bias)
        return outputs.unflatten(-1, (self.pieces, -1)).amax(-2)


class _Fusion(nn.Module):
    def __init__(self, num_modalities: int, num_classes: int) -> None:
        super().__init__()
        self.num_modalities, self.num_classes = num_modalities, num_classes


@MODELS.register_module()
class DeepMaxoutNetwork(_Fusion):
    """Maxout layers that correct a weighted product of the modalities' probabilities.

    Args:
        hidden_channels: The widths of the maxout layers.
        pieces: Linear pieces in a unit.
        per_class: Run one network on each class's probabilities in turn, and never let a
            modality's support count against the class. Otherwise the network is free and sees all
            classes at once; with labels from few places it then learns those places' mistakes.
    """

    def __init__(
        self,
        num_modalities: int,
        num_classes: int,
        *,
        hidden_channels: tuple[int, ...] = (8, 8),
        pieces: int = 3,
        per_class: bool = True,
    ) -> None:
        super().__init__(num_modalities, num_classes)
        self.group = 1 if per_class else num_classes
        widths = (num_modalities * self.group, *hidden_channels, self.group)
        self.maxout = nn.Sequential(
            *(Maxout(*pair, pieces, rising=per_class) for pair in pairwise(widths))
        )
        self.log_trust = nn.Parameter(torch.zeros(num_modalities, 1))

    def forward(self, logits: Tensor) -> Tensor:
        groups = logits.softmax(-1).transpose(1, 2).reshape(-1, self.num_modalities * self.group)
        correction = self.maxout(groups).view(-1, self.num_classes)
        return ((self.log_trust.exp() * logits).sum(1) + correction).log_softmax(-1)


@MODELS.register_module()
class AverageFusion(_Fusion):
    """The mean of the modalities' probabilities."""

    def forward(self, logits: Tensor) -> Tensor:
        return logits.log_softmax(-1).logsumexp(1).log_softmax(-1)


@MODELS.register_module()
class MajorityVoteFusion(_Fusion):
    """Each class's share of the votes. The mean probability breaks ties."""

    def forward(self, logits: Tensor) -> Tensor:
        best = logits == logits.amax(-1, keepdim=True)
        votes = (best / best.sum(-1, keepdim=True)).sum(1)
        return (votes + 1e-3 * logits.softmax(-1).mean(1)).log().log_softmax(-1)
