"""The infrared patch-image model (Gao et al., IEEE TIP 2013)."""

import itertools
import math

import numpy as np
from mmseg.registry import MODELS
from numpy.typing import NDArray

from mmseg_istd.errors import InputError
from mmseg_istd.models.classical.base import ResponseFilter

# The inexact augmented Lagrangian method's settings, from Lin, Chen and Ma.
_FIRST_PENALTY, _PENALTY_GROWTH = 1.25, 1.5
# Of the matrix's norm: about a tenth of a grey level.
_TOLERANCE = 1e-3
_MAX_ITERATIONS = 60


@MODELS.register_module()
class IPI(ResponseFilter):
    """Split the matrix of a frame's patches into a low-rank background and sparse targets.

    A pixel's response is the median of its sparse part over the patches that hold it, if positive.

    Args:
        patch: The patches' side.
        step: Pixels between patches.
        sparsity: The sparse part's weight is this over the root of the frame's longer side.
        max_side: A larger frame is cut into equal parts, since the work grows with the cube of the
            number of patches.
    """

    def __init__(
        self, patch: int = 50, step: int = 10, sparsity: float = 1.0, max_side: int = 448
    ) -> None:
        super().__init__()
        if not (0 < step <= patch <= max_side and sparsity > 0):
            raise InputError(
                "IPI needs 0 < step <= patch <= max_side and a positive sparsity, got "
                f"{step}, {patch}, {max_side} and {sparsity}"
            )
        self.patch, self.step, self.sparsity, self.max_side = patch, step, sparsity, max_side

    def respond(self, grey: NDArray[np.float32]) -> NDArray:
        down, across = (math.ceil(side / self.max_side) for side in grey.shape)
        bands = (np.array_split(band, across, axis=1) for band in np.array_split(grey, down))
        return np.block([[self._targets(part) for part in band] for band in bands])

    def _targets(self, grey: NDArray[np.float32]) -> NDArray:
        spans = [list(enumerate(self._spans(side))) for side in grey.shape]
        grid = list(itertools.product(*spans))
        patches = np.stack([grey[rows, columns] for (_, rows), (_, columns) in grid])
        weight = self.sparsity / math.sqrt(max(grey.shape))
        sparse = sparse_part(patches.reshape(len(grid), -1), weight).reshape(patches.shape)

        # Patches this far apart in the grid never overlap, so they can share a layer.
        period = math.ceil(self.patch / self.step) + 1
        layers = np.full((*grey.shape, period, period), np.inf, np.float32)
        for ((i, rows), (j, columns)), values in zip(grid, sparse, strict=True):
            layers[rows, columns, i % period, j % period] = values
        ordered = np.sort(layers.reshape(*grey.shape, -1))
        count = np.isfinite(ordered).sum(axis=2, keepdims=True)
        middle = np.concatenate([(count - 1) // 2, count // 2], axis=2)
        return np.take_along_axis(ordered, middle, axis=2).mean(axis=2).clip(min=0)

    def _spans(self, side: int) -> list[slice]:
        """Place patches along one axis, the last one flush with the edge."""
        last = max(side - self.patch, 0)
        return [slice(start, start + self.patch) for start in (*range(0, last, self.step), last)]


def sparse_part(matrix: NDArray[np.float32], weight: float) -> NDArray[np.float32]:
    """Return the ``E`` that minimises ``‖A‖_* + weight ‖E‖_1`` where ``A + E = matrix``."""
    if len(matrix) > matrix.shape[1]:
        return sparse_part(matrix.T, weight).T
    if not matrix.any():
        return np.zeros_like(matrix)
    spectral_norm = math.sqrt(np.linalg.eigvalsh(_gram(matrix))[-1])
    allowed = _TOLERANCE * np.linalg.norm(matrix)
    shrinkage = spectral_norm / _FIRST_PENALTY
    # The Lagrange multiplier, divided by the penalty.
    dual = matrix * (shrinkage / max(spectral_norm, float(abs(matrix).max()) / weight))
    low_rank = np.zeros_like(matrix)
    for _ in range(_MAX_ITERATIONS):
        shifted = matrix + dual
        sparse = shifted - low_rank
        sparse -= sparse.clip(-weight * shrinkage, weight * shrinkage)
        low_rank = _shrink_singular_values(shifted - sparse, shrinkage)
        residual = matrix - low_rank - sparse
        if np.linalg.norm(residual) < allowed:
            break
        dual = (dual + residual) / _PENALTY_GROWTH
        shrinkage /= _PENALTY_GROWTH
    return sparse


def _shrink_singular_values(wide: NDArray[np.float32], by: float) -> NDArray[np.float32]:
    """The Gram matrix gives the short side's singular vectors several times sooner than an SVD."""
    squares, vectors = np.linalg.eigh(_gram(wide))
    is_kept = squares > by**2
    kept = vectors[:, is_kept].astype(np.float32)
    scales = (1 - by / np.sqrt(squares[is_kept])).astype(np.float32)
    return np.linalg.multi_dot([kept * scales, kept.T, wide])


def _gram(wide: NDArray[np.float32]) -> NDArray[np.float64]:
    # Squared in float32, the singular values of the noise would be lost to rounding.
    precise = wide.astype(np.float64)
    return precise @ precise.T
