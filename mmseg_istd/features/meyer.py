"""The low-pass band of a one-level Meyer wavelet transform (Eq. 3 to 5)."""

import numpy as np
import pywt
from scipy import ndimage


def meyer_approximation(image: np.ndarray) -> np.ndarray:
    """Return the LL band at full resolution and in the image's own units.

    The usual band is half size and offset by the filter's 62 taps. Leaving out the decimation
    gives the same coefficients at every second pixel, and exact ones between them.
    """
    taps = np.trim_zeros(np.array(pywt.Wavelet("dmey").dec_lo))  # 61 remain, symmetric.
    band = np.asarray(image, np.float32)
    for axis in (0, 1):
        band = ndimage.correlate1d(band, taps / taps.sum(), axis=axis, mode="reflect")
    return band
