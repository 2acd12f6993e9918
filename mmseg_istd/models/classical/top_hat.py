"""The white top-hat transform."""

import cv2
import numpy as np
from mmseg.registry import MODELS
from numpy.typing import NDArray

from mmseg_istd.models.classical.base import ResponseFilter, require_odd


@MODELS.register_module()
class TopHat(ResponseFilter):
    """A frame less its opening by a flat square, which leaves what is too small to hold the square.

    Args:
        size: The square's side.
    """

    def __init__(self, size: int = 9) -> None:
        super().__init__()
        require_odd("size", size)
        self.size = size

    def respond(self, grey: NDArray[np.float32]) -> NDArray:
        return cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, np.ones((self.size, self.size), np.uint8))
