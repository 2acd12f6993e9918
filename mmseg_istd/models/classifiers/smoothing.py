"""Let neighbours share their ``(H, W, classes)`` probabilities. NaN marks a pixel without data."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from mmseg_istd.models.classifiers.stages import Maps

# Index pairs of each pixel with the one below it, and with the one to its right.
_NEIGHBOURS = ((np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]))
# Below a quarter, so that a pixel keeps some of its own and a chequered map cannot oscillate.
_FLOW_RATE = 0.2


def smooth(probabilities: np.ndarray, deviation: float, radius: int) -> np.ndarray:
    """The Gaussian mean of the neighbours that have data."""
    blurred = ndimage.gaussian_filter(
        np.nan_to_num(probabilities), (deviation, deviation, 0), mode="constant", radius=radius
    )
    blurred[np.isnan(probabilities)] = np.nan
    return blurred / blurred.sum(-1, keepdims=True)


def diffuse(probabilities: np.ndarray, modalities: Sequence[Maps], steps: int) -> np.ndarray:
    r"""Perona-Malik diffusion, which evens out a field but stops at its edges.

    .. math:: p_i \leftarrow p_i + \frac{1}{5} \sum_j e^{-d_{ij}} (p_j - p_i)

    Here :math:`j` runs over the four neighbours, and :math:`d_{ij}` is the squared distance of two
    ``spectrum`` values over its mean in the scene, averaged over the modalities that have both.
    """
    links = list(zip(_NEIGHBOURS, _conductances(modalities), strict=True))
    planes = np.nan_to_num(np.moveaxis(probabilities, -1, 0).copy(), copy=False)
    for plane in planes:
        for _ in range(steps):
            flows = [rate * (plane[second] - plane[first]) for (first, second), rate in links]
            for (first, second), flow in zip(_NEIGHBOURS, flows, strict=True):
                plane[first] += flow
                plane[second] -= flow
    return np.where(np.isnan(probabilities), np.nan, np.moveaxis(planes, 0, -1))


def _conductances(modalities: Sequence[Maps]) -> list[np.ndarray]:
    return [
        (_FLOW_RATE * np.ma.exp(-np.ma.stack(distances).mean(0))).filled(0).astype(np.float32)
        for distances in zip(*map(_relative_distances, modalities), strict=True)
    ]


def _squared_lengths(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...c,...c", vectors, vectors)


def _relative_distances(maps: Maps) -> list[np.ma.MaskedArray]:
    """Squared distances of neighbours over their mean, masked where either has no data."""
    spectrum, valid = maps["spectrum"], maps["valid"][..., 0]
    distances = [
        np.ma.array(_squared_lengths(spectrum[a] - spectrum[b]), mask=~(valid[a] & valid[b]))
        for a, b in _NEIGHBOURS
    ]
    known = np.concatenate([distance.compressed() for distance in distances])
    # Masked division leaves out a constant modality, which knows no edges.
    return [distance / (known.sum() / max(len(known), 1)) for distance in distances]
