from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmseg_istd.datasets import generate_scene
from mmseg_istd.models import normalize_frames

FRAME = torch.from_numpy(generate_scene(1, num_targets=(2, 2)).frame.astype("f4"))[None, None]


def test_equals_its_definition():
    frame = np.random.rand(40, 50)
    frame[5:7, 5:8], frame[20, 20] = 20, 50
    background = frame[frame < 1]
    level, deviation = background.mean(), background.std()
    expected = (frame - level) / np.hypot(deviation, (20 - level) / 5)
    np.testing.assert_allclose(
        normalize_frames(torch.tensor(frame)[None, None])[0, 0], expected, atol=1e-4
    )


@given(gain=st.floats(1e-3, 1e3), offset=st.floats(-2e4, 2e4))
def test_gain_and_offset_make_no_difference(gain, offset):
    changed = normalize_frames((FRAME + offset) * gain)
    torch.testing.assert_close(changed, normalize_frames(FRAME), atol=1e-3, rtol=0)


def test_channel_order_makes_no_difference():
    colour = torch.randint(0, 256, (1, 3, 20, 20), dtype=torch.uint8)
    assert torch.equal(normalize_frames(colour), normalize_frames(colour.flip(1)))


@pytest.mark.parametrize("value", [16383, 65535, 0, 1e6, 3e38, np.nan, np.inf, -np.inf])
def test_a_few_bad_pixels_leave_the_rest_alone(value):
    spoilt = FRAME.clone()
    spoilt[..., :2, :3] = value
    result = normalize_frames(spoilt)
    assert result.abs().max() <= 16
    torch.testing.assert_close(
        result[..., 2:, :], normalize_frames(FRAME)[..., 2:, :], atol=0.01, rtol=0.01
    )


@given(value=st.floats(-1e6, 1e6) | st.just(np.nan), side=st.integers(1, 150))
def test_a_constant_frame_becomes_zero(value, side):
    assert not normalize_frames(torch.full((1, 1, side, side + 3), value)).any()


def test_a_target_on_a_noise_free_background_stands_out():
    frame = torch.full((1, 1, 64, 64), 100.0)
    frame[..., 30:32, 30:32] = 101
    result = normalize_frames(frame)
    assert result[..., 30, 30] > 4 and result[..., 0, 0].abs() < 0.1


def test_frames_in_a_batch_do_not_affect_each_other():
    batch = normalize_frames(torch.cat([FRAME, 1000 * torch.randn_like(FRAME)]))
    torch.testing.assert_close(batch[:1], normalize_frames(FRAME))


@given(pixels=st.integers(1, 5000))
def test_strips_make_no_difference(pixels):
    with mock.patch("mmseg_istd.models.layers.normalization._STRIP_PIXELS", pixels):
        in_strips = normalize_frames(FRAME)
    torch.testing.assert_close(in_strips, normalize_frames(FRAME))
