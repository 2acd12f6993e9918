"""How far each target stands out from its surroundings."""

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.components import Components

SURROUND_PIXELS = 10


def signal_to_clutter(frame: NDArray, components: Components) -> NDArray[np.float64]:
    """Return each component's ``|mean - surround mean| / surround deviation`` in a frame's grey.

    The surround is the component's box, widened by ``SURROUND_PIXELS``, less every component and
    every pixel that is not finite. The ratio follows any gain and offset. It is infinite on a
    perfectly flat surround, and NaN where there is nothing to compare.
    """
    ratios = np.full(components.count, np.nan)
    rows, columns, labels = components.rows, components.columns, components.labels
    for label, (left, top, right, bottom) in enumerate(components.boxes.tolist()):
        left, top = max(left - SURROUND_PIXELS, 0), max(top - SURROUND_PIXELS, 0)
        right, bottom = right + SURROUND_PIXELS, bottom + SURROUND_PIXELS
        window = np.atleast_3d(frame[top:bottom, left:right]).mean(axis=2, dtype=np.float64)
        near = np.arange(*rows.searchsorted((top, bottom)))
        near = near[(columns[near] >= left) & (columns[near] < right)]
        owners = np.full(window.shape, -1)
        owners[rows[near] - top, columns[near] - left] = labels[near]
        is_finite = np.isfinite(window)
        target, surround = (window[is_finite & (owners == owner)] for owner in (label, -1))
        if target.size and surround.size:
            # From one of its own pixels, a flat surround's deviation is exactly 0.
            target, surround = target - surround[0], surround - surround[0]
            with np.errstate(divide="ignore", invalid="ignore"):
                ratios[label] = abs(target.mean() - surround.mean()) / surround.std()
    return ratios
