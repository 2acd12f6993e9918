"""The adaptive Kalman filter of Eq. 2, for a scalar state that walks along rows and columns."""

import numpy as np

_MAD_OF_UNIT_NORMAL = 0.6745
_MIN_VARIANCE = 1e-12


def adaptive_kalman_filter(
    image: np.ndarray, *, threshold: float = 1.5, process_ratio: float = 0.5
) -> np.ndarray:
    """Denoise each band and keep its edges.

    With prediction ``x``, its variance ``P`` and noise variance ``R``, a pixel ``z`` gives
    ``x + (z - x) P / (P + a R)``. The adaptive factor ``a`` is 1 while the standardised
    innovation ``|z - x| / sqrt(P + R)`` is below ``threshold``, and falls as its inverse beyond.
    One pass lags behind the signal, so the passes in all four directions are averaged.

    Args:
        image: ``(H, W)`` or ``(H, W, C)``.
        threshold: The innovation, in standard deviations, that counts as an edge.
        process_ratio: Process variance over noise variance. Smaller values smooth more.
    """
    image = np.asarray(image, np.float32)
    noise = noise_variance(image)
    total = np.zeros_like(image)
    for axis in (0, 1):
        for step in (1, -1):
            lines = np.moveaxis(image, axis, 0)[::step]
            np.moveaxis(total, axis, 0)[::step] += _sweep(lines, noise, threshold, process_ratio)
    return total / 4


def noise_variance(image: np.ndarray) -> np.ndarray:
    """Estimate each band's noise from the median step between neighbours, which edges spare."""
    steps = [np.diff(image, axis=axis).reshape(-1, *image.shape[2:]) for axis in (0, 1)]
    if image.shape[:2] == (1, 1):
        return np.full(image.shape[2:], _MIN_VARIANCE, image.dtype)
    deviation = np.median(np.abs(np.concatenate(steps)), axis=0) / _MAD_OF_UNIT_NORMAL
    return np.maximum(deviation**2 / 2, _MIN_VARIANCE)


def _sweep(
    lines: np.ndarray, noise: np.ndarray, threshold: float, process_ratio: float
) -> np.ndarray:
    """Filter along the first axis. Variances are in units of the noise variance."""
    filtered = np.empty(lines.shape, lines.dtype)
    state = filtered[0] = lines[0]
    variance = np.ones_like(state)
    for index in range(1, len(lines)):
        variance = variance + process_ratio
        innovation = lines[index] - state
        standardised = np.abs(innovation) / np.sqrt((variance + 1) * noise)
        factor = threshold / np.maximum(standardised, threshold)
        variance = variance / (variance + factor)  # In these units it is also the gain.
        state = filtered[index] = state + variance * innovation
    return filtered
