"""Each stage against a plain version or a known answer."""

import numpy as np
import pytest
import pywt
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mmseg_istd import features

RNG = np.random.default_rng(0)
STAGES = {
    "kalman": features.adaptive_kalman_filter,
    "meyer": features.meyer_approximation,
    "deepjoint": features.deepjoint_segments,
    "lvp": features.local_vector_pattern,
    "keypoints": features.orb_keypoint_map,
    "orientation": features.centroid_orientation,
    "moments": features.window_moments,
}


def plain_kalman_line(line, noise, threshold, process):
    """Eq. 2 as printed, with weights that are inverse variances."""
    state, variance, filtered = line[0], noise, [line[0]]
    for pixel in line[1:]:
        variance += process
        innovation = abs(pixel - state) / np.sqrt(variance + noise)
        factor = 1 if innovation <= threshold else threshold / innovation
        weight = 1 / noise + factor / variance
        state = (pixel / noise + factor / variance * state) / weight
        variance = 1 / weight
        filtered.append(state)
    return np.array(filtered)


def test_kalman_equals_the_scalar_equation_in_four_directions():
    image = RNG.normal(size=(7, 9)) + 8 * (np.arange(9) > 4)
    steps = np.r_[np.diff(image, axis=0).ravel(), np.diff(image, axis=1).ravel()]
    noise = (np.median(np.abs(steps)) / stats.norm.ppf(0.75)) ** 2 / 2
    passes = [
        np.rot90([plain_kalman_line(r, noise, 1.5, 0.5 * noise) for r in np.rot90(image, k)], -k)
        for k in range(4)
    ]
    np.testing.assert_allclose(
        features.adaptive_kalman_filter(image), np.mean(passes, 0), atol=1e-3
    )


def test_kalman_removes_noise_and_keeps_an_edge_that_a_fixed_filter_blurs():
    clean = np.zeros((40, 40)) + 50 * (np.arange(40) >= 20)
    noisy = clean + RNG.normal(size=clean.shape)
    adaptive = features.adaptive_kalman_filter(noisy)
    fixed = features.adaptive_kalman_filter(noisy, threshold=1e9)
    assert (adaptive - clean)[:, :15].std() < 0.7
    assert np.abs(adaptive - clean).max() < 3 < np.abs(fixed - clean).max()


def test_meyer_holds_the_ll_band_of_pywavelets_at_every_second_pixel():
    image = RNG.normal(size=(70, 66))
    band = pywt.dwt2(image, "dmey", mode="symmetric")[0][15:-15, 15:-15]
    np.testing.assert_allclose(2 * features.meyer_approximation(image)[::2, ::2], band, atol=1e-4)


def test_deepjoint_finds_three_noisy_levels_in_order():
    truth = np.repeat([1, 0, 2], [11, 10, 9])[None].repeat(20, 0)
    grey = 40 + 80 * truth + RNG.normal(size=truth.shape)
    np.testing.assert_array_equal(features.deepjoint_segments(grey), truth)


def test_deepjoint_fuses_a_gentle_ramp_and_keeps_missed_pixels_apart():
    grey = np.tile(np.arange(100) * 0.5, (6, 1))  # Cells differ by 1, far below the threshold of 3.
    grey[2, 50] = 250
    segments = features.deepjoint_segments(grey, segments=2)
    np.testing.assert_array_equal(segments, grey == 250)
    assert len(np.unique(features.deepjoint_segments(grey, fuse_threshold=0.5)[0])) > 1


def test_lvp_equals_a_loop_over_pixels():
    image = RNG.integers(0, 4, (8, 9)).astype(float)  # Few levels, so many denominators are zero.
    angles = np.radians(np.arange(8) * 45)
    steps = np.rint(np.c_[-np.sin(angles), np.cos(angles)]).astype(int)

    def vector(pixel, direction):
        return image[tuple(pixel + steps[direction])] - image[tuple(pixel)]

    codes = features.local_vector_pattern(image)
    for row, column, direction in np.ndindex(4, 5, 4):
        centre = np.array([row + 2, column + 2])
        along = vector(centre, direction)
        ratio = vector(centre, direction + 1) / along if along else 0
        expected = sum(
            int(vector(pixel, direction + 1) - ratio * vector(pixel, direction) >= 0) << bit
            for bit, pixel in enumerate(centre + steps)
        )
        assert codes[(*centre, direction)] == expected


def test_orb_marks_lone_spots_even_at_the_border():
    grey = np.zeros((40, 50))
    grey[[4, 20, 37], [45, 25, 5]] = 200
    np.testing.assert_array_equal(features.orb_keypoint_map(grey), grey > 0)


@pytest.mark.parametrize("degrees", [0, 30, 135, 180, -100])
def test_orientation_points_up_a_slope(degrees):
    direction = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    y, x = np.indices((11, 11))
    found = features.centroid_orientation(direction[0] * x + direction[1] * y)
    np.testing.assert_allclose(found[5, 5], direction, atol=1e-5)


def test_moments_equal_scipy():
    maps = RNG.random((9, 8, 2)) ** 3
    padded = np.pad(maps, ((2, 2), (2, 2), (0, 0)), "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1)).reshape(9, 8, 2, -1)
    expected = [windows.mean(-1), windows.var(-1), windows.std(-1)]
    expected += [stats.kurtosis(windows, -1, fisher=False), stats.skew(windows, -1)]
    found = features.window_moments(maps, size=5)
    np.testing.assert_allclose(found, np.stack(expected, -1), atol=1e-5)


@pytest.mark.parametrize("name", STAGES)
@pytest.mark.parametrize("spot", [(40, 41), (41, 38)])
def test_no_stage_moves_a_pixel_off_its_label(name, spot):
    flat = np.zeros((81, 80))
    grey = flat.copy()
    grey[spot] = 200
    options = {"segments": 2} if name == "deepjoint" else {}
    change = STAGES[name](grey, **options).astype(float) - STAGES[name](flat, **options)
    change = np.abs(change).reshape(81, 80, -1).sum(-1)
    if name == "lvp":  # Its differences look one way, so its response is not symmetric.
        assert change[spot] and np.abs(np.argwhere(change) - spot).max() <= 2
    else:
        centre = np.average(np.indices(change.shape).reshape(2, -1), 1, change.ravel())
        np.testing.assert_allclose(centre, spot, atol=1e-3)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from([1, 2, 256]), st.integers(0, 99))
def test_any_size_keeps_its_shape_and_stays_finite(height, width, levels, seed):
    grey = np.random.default_rng(seed).integers(0, levels, (height, width)).astype(np.float32)
    before = grey.copy()
    for stage in STAGES.values():
        result = stage(grey)
        assert result.shape[:2] == grey.shape and np.isfinite(result).all()
    np.testing.assert_array_equal(grey, before)
