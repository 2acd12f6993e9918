import numpy as np
import pytest
import pywt
import torch

from mmseg_istd.errors import InputError
from mmseg_istd.models.layers import WaveletTransform


@pytest.mark.parametrize("wavelet", pywt.wavelist(kind="discrete"))
def test_both_directions_agree_with_pywavelets(wavelet):
    taps = pywt.Wavelet(wavelet).dec_len
    border = taps // 2 - 1
    # Our bands start `border` samples before the signal, and PyWavelets' `taps - 2` before it.
    lead, skipped = border % 2, (border + 1) // 2
    x = torch.randn(1, 2, 14, 10)
    transform = WaveletTransform(2, wavelet)

    stacked, _ = transform(x)
    bands = stacked.chunk(4, dim=1)
    low, details = pywt.dwt2(np.pad(x, [(0, 0), (0, 0), (lead, 0), (lead, 0)]), wavelet, "zero")
    window = np.s_[..., skipped : skipped + 7, skipped : skipped + 5]
    for band, expected in zip(bands, (low, *details), strict=True):
        np.testing.assert_allclose(band, expected[window], atol=2e-5)

    embedded = [np.zeros_like(low) for _ in bands]
    for canvas, band in zip(embedded, bands, strict=True):
        canvas[window] = band
    expected = pywt.idwt2((embedded[0], tuple(embedded[1:])), wavelet, "zero")
    np.testing.assert_allclose(
        transform.inverse(stacked, (14, 10)),
        expected[..., lead : lead + 14, lead : lead + 10],
        atol=5e-5,
    )


@pytest.mark.parametrize("wavelet", ["haar", "db4", "bior2.2", "coif2"])
def test_reconstructs_away_from_the_borders(wavelet):
    x = torch.randn(2, 3, 45, 38)
    transform = WaveletTransform(3, wavelet)
    inner = np.s_[..., 12:-12, 12:-12]
    torch.testing.assert_close(transform.inverse(transform(x)[0], x.shape[2:])[inner], x[inner])


def test_unknown_wavelet_is_refused():
    with pytest.raises(InputError, match="'morl' is no discrete wavelet"):
        WaveletTransform(1, "morl")
