import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmseg_istd.components import Components
from mmseg_istd.datasets import SyntheticISTDDataset, generate_scene


@given(seed=st.integers(0, 9999), size=st.tuples(st.integers(32, 120), st.integers(32, 120)))
def test_targets_have_the_stated_contrast_and_labels(seed, size):
    scene = generate_scene(seed, size, num_targets=(1, 4), contrast=(3, 8))
    assert scene.frame.shape == size
    assert Components.of_mask(scene.mask).count == len(scene.targets) > 0
    signal = scene.frame.astype(float) - scene.background
    for target in scene.targets:
        row, column = target.row, target.column
        around = scene.background[max(row - 7, 0) : row + 8, max(column - 7, 0) : column + 8]
        assert scene.mask[row, column] and 3 <= target.contrast <= 8
        assert signal[row, column] / around.std() == pytest.approx(target.contrast, rel=0.03)


def test_the_seed_decides_the_scene():
    first, again, other = (generate_scene(seed).frame for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_splits_share_no_scene(tmp_path):
    splits = [SyntheticISTDDataset(tmp_path, s, num_frames=4) for s in ("train", "val", "test")]
    assert len({mark for s in splits for mark in s.describe()["samples"].values()}) == 12
