"""The weighted strengthened local contrast measure (Han et al., IEEE GRSL 2021)."""

from collections.abc import Sequence

import cv2
import numpy as np
from mmseg.registry import MODELS
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from mmseg_istd.errors import InputError
from mmseg_istd.models.classical.base import ResponseFilter, require_odd

_SMOOTHING = np.array([1, 2, 1], np.float32) / 4
# The contrast divides by the background, which the stretch can bring to 0.
_MIN_BACKGROUND = 1.0
_BAND_ROWS = 16


@MODELS.register_module()
class WSLCM(ResponseFilter):
    """Compare the cell around each pixel with the eight cells around that.

    With ``M`` the mean of a cell's brightest pixels, ``R`` that less the cell's mean, and ``G``
    the frame smoothed by a 3×3 Gaussian, for the centre 0 and the neighbours ``i``::

        contrast = max(0, G² / max M_i - G)
        weight = R_0 * max(0, R_0 - max R_i) / max(std R_i, min_deviation)

    The response is the largest ``contrast * weight`` of all cell sizes. Edges are repeated.

    Args:
        cells: The cells' sides.
        brightest: The number of pixels in ``M``.
        min_deviation: The floor of the weight's denominator, in 8-bit grey levels.
    """

    def __init__(
        self, cells: Sequence[int] = (5, 7, 9, 11), brightest: int = 9, min_deviation: float = 5.0
    ) -> None:
        super().__init__()
        require_odd("cells", *cells)
        if not (0 < brightest < min(cells) ** 2 and min_deviation > 0):
            raise InputError(
                f"brightest must be from 1 to {min(cells) ** 2 - 1} and min_deviation positive, "
                f"got {brightest} and {min_deviation}"
            )
        self.cells, self.brightest, self.min_deviation = cells, brightest, min_deviation

    def respond(self, grey: NDArray[np.float32]) -> NDArray:
        smooth = cv2.sepFilter2D(grey, -1, _SMOOTHING, _SMOOTHING, borderType=cv2.BORDER_REPLICATE)
        return np.max([self._at_scale(grey, smooth, cell) for cell in self.cells], axis=0)

    def _at_scale(self, grey: NDArray, smooth: NDArray, cell: int) -> NDArray:
        # All nine cells are shifts of one map, so each statistic is computed once.
        windows = sliding_window_view(np.pad(grey, cell + cell // 2, "edge"), (cell, cell))
        peak, mean = np.empty((2, *windows.shape[:2]), np.float32)
        for top in range(0, len(windows), _BAND_ROWS):
            band = np.s_[top : top + _BAND_ROWS]
            ordered = np.sort(windows[band].reshape(-1, windows.shape[1], cell**2))
            peak[band], mean[band] = ordered[..., -self.brightest :].mean(2), ordered.mean(2)

        def nine(values: NDArray) -> tuple[NDArray, NDArray]:
            shifts = sliding_window_view(values, grey.shape)[::cell, ::cell].reshape(9, *grey.shape)
            return shifts[4], np.delete(shifts, 4, axis=0)

        background = nine(peak)[1].max(axis=0).clip(min=_MIN_BACKGROUND)
        contrast = (smooth**2 / background - smooth).clip(min=0)
        centre, around = nine((peak - mean).clip(min=0))
        excess = (centre - around.max(axis=0)).clip(min=0)
        return contrast * centre * excess / around.std(axis=0, ddof=1).clip(min=self.min_deviation)
