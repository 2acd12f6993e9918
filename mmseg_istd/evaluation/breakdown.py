"""Which targets a method finds: Pd by size and by contrast."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.components import Components
from mmseg_istd.evaluation.contrast import signal_to_clutter
from mmseg_istd.evaluation.counting import match_targets
from mmseg_istd.io.images import drop_alpha

# Where each group starts. Areas end at those of 3×3, 5×5 and 9×9 pixels.
GROUP_STARTS = {"area": (1, 10, 26, 82), "contrast": (0, 2, 4, 8)}
# JSON has no infinity, which a target on a flat surround reaches.
_MAX_CONTRAST = 1000


def describe_targets(
    frame: NDArray, predicted: NDArray[np.bool_], mask: NDArray[np.bool_]
) -> dict[str, NDArray]:
    """Return each true target's ``area`` and ``contrast``, and whether it was ``found``."""
    truth = Components.of_mask(mask)
    found = np.zeros(truth.count, int)
    pairs = match_targets(truth.centroids, Components.of_mask(predicted).centroids)
    found[[target for target, _ in pairs]] = 1
    contrast = signal_to_clutter(drop_alpha(frame), truth)
    return {"area": truth.areas, "contrast": contrast.clip(max=_MAX_CONTRAST), "found": found}


def break_down(frames: Sequence[dict[str, NDArray]]) -> dict[str, Any]:
    """Join the frames' ``describe_targets``, and count the found ones in each group."""
    targets = {key: np.concatenate([frame[key] for frame in frames]) for key in frames[0]}
    targets["contrast"] = targets["contrast"].round(3)
    groups = {}
    for key, starts in GROUP_STARTS.items():
        # A target whose contrast is undefined does not stand out.
        group = np.digitize(np.nan_to_num(targets[key]), starts) - 1
        counts, found = (np.bincount(group, w, len(starts)) for w in (None, targets["found"]))
        pd = 100 * found / np.where(counts, counts, np.nan)
        groups[key] = {"from": starts, "targets": counts, "Pd": pd}
    return {"Pd_by": groups, "targets": targets}
