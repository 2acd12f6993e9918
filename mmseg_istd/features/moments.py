"""Statistics in a sliding window (Eq. 20 to 24)."""

import cv2
import numpy as np

_FLAT_VARIANCE = 1e-5
_MAX_OPENCV_CHANNELS = 128


def window_mean(maps: np.ndarray, size: int) -> np.ndarray:
    """The mean over each pixel's odd ``size`` × ``size`` window, with mirrored borders."""
    if maps.ndim == 3 and maps.shape[2] > _MAX_OPENCV_CHANNELS:
        return np.dstack([window_mean(half, size) for half in np.array_split(maps, 2, axis=2)])
    return cv2.blur(maps, (size, size), borderType=cv2.BORDER_REFLECT).reshape(maps.shape)


def window_moments(maps: np.ndarray, *, size: int = 7) -> np.ndarray:
    """Return mean, variance, deviation, kurtosis and skewness along a new last axis.

    Kurtosis and skewness are the fourth and third standardised moments, and zero in a flat window.

    Args:
        maps: ``(H, W)`` or ``(H, W, C)``, with values of the order of 1.
    """
    values = maps.astype(np.float64)  # Central moments are small differences of raw ones.
    squares = values * values
    mean, raw2, raw3, raw4 = (
        window_mean(power, size) for power in (values, squares, squares * values, squares * squares)
    )
    variance = np.maximum(raw2 - mean**2, 0)
    deviation = np.sqrt(variance)
    third = raw3 - mean * (3 * raw2 - 2 * mean**2)
    fourth = raw4 - mean * (4 * raw3 - mean * (6 * raw2 - 3 * mean**2))
    spread = np.where(variance > _FLAT_VARIANCE, deviation, np.inf)
    kurtosis, skewness = fourth / (spread**2) ** 2, third / (spread**2 * spread)
    return np.stack([mean, variance, deviation, kurtosis, skewness], axis=-1, dtype=np.float32)
