"""What the classical detectors share: frames in, one response map out."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mmseg_istd.errors import InputError

GREY_LEVELS = 255


class ResponseFilter(nn.Module, ABC):
    """A backbone that computes a response, high on targets, on the CPU.

    The methods were published for 8-bit frames, so each is first stretched to span 0 to 255.

    Shape:
        - input: ``(N, C, H, W)``, whose channels are averaged
        - output: a tuple of one ``(N, 1, H, W)`` map, never negative
    """

    def forward(self, frames: Tensor) -> tuple[Tensor]:
        responses = []
        for frame in frames.detach().float().mean(1).cpu().numpy():
            grey = (frame - frame.min()) * (GREY_LEVELS / (np.ptp(frame) or 1))
            responses.append(self.respond(grey.astype(np.float32)))
        return (torch.from_numpy(np.stack(responses))[:, None].float().to(frames.device),)

    @abstractmethod
    def respond(self, grey: NDArray[np.float32]) -> NDArray:
        """Return the response of one ``(H, W)`` frame."""


def require_odd(name: str, *sides: int) -> None:
    if not sides or any(side < 3 or side % 2 != 1 for side in sides):
        raise InputError(f"{name} must be odd and at least 3, to have a centre; got {list(sides)}")
