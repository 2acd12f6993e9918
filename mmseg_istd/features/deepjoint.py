"""DeepJoint segmentation (Eq. 6 to 13)."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def deepjoint_segments(
    grey: np.ndarray,
    *,
    cell_size: int = 2,
    join_threshold: float = 0.65,
    fuse_threshold: float = 3.0,
    segments: int = 3,
    max_rounds: int = 100,
    seed: int = 0,
) -> np.ndarray:
    """Number each pixel's segment, from 0 for the darkest.

    Pixels within ``join_threshold`` of their grid cell's mean join. Neighbouring cells whose
    joined means differ by at most ``fuse_threshold`` fuse into one mapped point. Mapped points and
    missed pixels are the deep points, and each belongs to the nearest of a few moving centres.

    Args:
        grey: ``(H, W)``, in 8-bit grey levels, the unit of both thresholds.
    """
    rows, columns = np.indices(grey.shape) // cell_size
    grid_shape = (rows.max() + 1, columns.max() + 1)
    cells = np.ravel_multi_index((rows, columns), grid_shape).ravel()
    values = grey.astype(np.float64).ravel()

    joined = np.abs(values - _group_means(cells, values)[cells]) <= join_threshold
    joined_means = _group_means(cells[joined], values[joined], cells.max() + 1)
    regions = _fuse_cells(joined_means.reshape(grid_shape), fuse_threshold)

    _, mapped = np.unique(regions[cells[joined]], return_inverse=True)
    mapped_points = _group_means(mapped, values[joined])
    deep_points = np.concatenate([mapped_points, values[~joined]])
    values[joined] = mapped_points[mapped]

    centres = _settle_centres(deep_points, segments, max_rounds, seed)
    return _nearest(centres, values).reshape(grey.shape)


def _group_means(groups: np.ndarray, values: np.ndarray, count: int = 0) -> np.ndarray:
    """The mean of each group; NaN for an empty one."""
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, values, count) / np.bincount(groups, minlength=count)


def _fuse_cells(means: np.ndarray, threshold: float) -> np.ndarray:
    index = np.arange(means.size).reshape(means.shape)
    first = np.concatenate([index[:-1].ravel(), index[:, :-1].ravel()])
    second = np.concatenate([index[1:].ravel(), index[:, 1:].ravel()])
    alike = np.abs(means.flat[first] - means.flat[second]) <= threshold
    links = sparse.coo_matrix(
        (np.ones(alike.sum()), (first[alike], second[alike])), shape=(means.size, means.size)
    )
    return connected_components(links, directed=False)[1]


def _settle_centres(points: np.ndarray, count: int, max_rounds: int, seed: int) -> np.ndarray:
    distinct = np.unique(points)
    count = min(count, len(distinct))
    centres = np.sort(np.random.default_rng(seed).choice(distinct, count, replace=False))
    for _ in range(max_rounds):
        means = _group_means(_nearest(centres, points), points, count)
        moved = np.where(np.isnan(means), centres, means)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres


def _nearest(sorted_centres: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted((sorted_centres[1:] + sorted_centres[:-1]) / 2, values)
