import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from mmseg_istd.models import LocalContrast


@given(height=st.integers(1, 40), width=st.integers(1, 40))
def test_equals_its_definition_in_scipy_filters(height, width):
    x = np.random.randn(height, width)

    def compress(difference):
        return difference / np.sqrt(abs(difference) + 0.05)

    expected = [0.3 * x]
    for window, gain in ((3, 2), (9, 1), (27, 1)):
        expected.append(gain * compress(x - ndimage.uniform_filter(x, window, mode="nearest")))
    for window in (3, 7, 15):
        low = ndimage.minimum_filter(x, window, mode="nearest")
        high = ndimage.maximum_filter(x, window, mode="nearest")
        expected.append((2 * x - low - high) / (high - low + 0.2))
    expected.append(compress(high - low) / 2)
    maps = LocalContrast()(torch.tensor(x, dtype=torch.float32)[None, None])
    np.testing.assert_allclose(maps[0], expected, atol=1e-4)
