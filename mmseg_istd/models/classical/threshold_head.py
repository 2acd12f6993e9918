"""From a classical detector's response to a probability."""

from collections.abc import Sequence
from typing import Any, NoReturn

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmseg_istd.errors import InputError

RULES = ("absolute", "deviations", "peak")
_TINY = 1e-12


@MODELS.register_module()
class ThresholdHead(nn.Module):
    """Give a response's score ``s`` the probability ``s / (s + level)``, 0.5 at the level.

    ``mmseg-istd calibrate`` chooses both buffers on validation frames.

    Attributes:
        rule: Which of ``RULES`` makes the score: the response itself, its deviations above the
            frame's mean, or its share of the way from that mean to the frame's peak.
        level: The score above which a pixel is a target.
    """

    num_classes, out_channels, threshold, align_corners = 2, 1, 0.5, False
    rule: Tensor
    level: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("rule", torch.tensor(RULES.index("peak")))
        self.register_buffer("level", torch.tensor(0.5))

    def score(self, responses: Tensor) -> Tensor:
        """Apply the rule to ``(N, 1, H, W)`` responses."""
        rule = RULES[int(self.rule)]
        if rule == "absolute":
            return responses
        excess = responses - responses.mean((2, 3), keepdim=True)
        if rule == "peak":
            return excess / excess.amax((2, 3), keepdim=True).clamp(min=_TINY)
        return excess / excess.std((2, 3), correction=0, keepdim=True).clamp(min=_TINY)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return (self.score(inputs[0]) / self.level).clamp(min=_TINY).log()

    def predict(self, inputs: Sequence[Tensor], *_: Any) -> Tensor:
        return self(inputs)

    def loss(self, *_: Any) -> NoReturn:
        raise InputError("a classical detector has nothing to train; use mmseg-istd calibrate")
