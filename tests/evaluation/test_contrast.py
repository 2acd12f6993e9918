import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from mmseg_istd.components import Components
from mmseg_istd.evaluation.contrast import SURROUND_PIXELS, signal_to_clutter


@given(st.integers(0, 999), st.sampled_from([-3.0, 0.01, 64.0]), st.floats(-1e4, 1e4))
def test_contrast_is_the_definitions_under_any_gain_and_offset(seed, gain, offset):
    random = np.random.default_rng(seed)
    frame = random.normal(size=(40, 50))
    mask = ndimage.binary_dilation(random.random(frame.shape) < 0.004)
    frame[(random.random(frame.shape) < 0.05) & ~mask] = np.nan
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    expected = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        around = np.zeros_like(mask)
        around[box] = True
        surround = frame[ndimage.maximum_filter(around, 2 * SURROUND_PIXELS + 1) & ~mask]
        signal = frame[labels == label].mean() - np.nanmean(surround)
        expected.append(abs(signal) / np.nanstd(surround))
    actual = signal_to_clutter(gain * frame + offset, Components.of_mask(mask))
    assert actual.tolist() == pytest.approx(expected, abs=1e-6)


def test_flat_and_absent_surrounds():
    mask = np.zeros((9, 9), bool)
    mask[4, 4] = True
    target = Components.of_mask(mask)
    assert signal_to_clutter(mask + 0.1, target) == [np.inf]
    assert np.isnan(signal_to_clutter(np.ones((9, 9), "u1"), target)).all()
    assert np.isnan(signal_to_clutter(np.where(mask, 1, np.nan), target)).all()
    assert signal_to_clutter(mask, Components.of_mask(mask & False)).size == 0
