import math
import pickle

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu

from benchmarks.peer_scores import peer_scores
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation import ISTDMetric, compute_curves, compute_scores, count_frame
from mmseg_istd.io.images import read_mask


def blobs(*corners, size=(100, 100)):
    mask = np.zeros(size, bool)
    for row, column in corners:
        mask[row : row + 2, column : column + 2] = True
    return mask


def score(*pairs):
    return compute_scores([count_frame(p.astype(np.float32), mask) for p, mask in pairs])


def perturbed(mask, rng):
    """Shift, blur, fade and split the targets, and add false alarms, some of them close by."""
    shifted = np.roll(mask, rng.integers(-3, 4, 2), (0, 1)) * rng.uniform(0.4, 2, mask.shape)
    strays = (rng.random(mask.shape) < 2e-4) * rng.uniform(0, 8, mask.shape)
    return cv2.GaussianBlur(shifted + strays, (3, 3), rng.uniform(0.3, 1)).clip(0, 1).astype("f4")


def assert_equal_to_peer(pairs):
    frames = [count_frame(*pair) for pair in pairs]
    expected, expected_curve = peer_scores(pairs, curves=True)
    scores, curve = compute_scores(frames), compute_curves(frames)["pd_fa"]
    # The peer scores a correctly empty frame 0, where we leave it out.
    scores["nIoU"] *= np.mean([mask.any() or (p > 0.5).any() for p, mask in pairs])
    assert {name: scores[name] for name in expected} == pytest.approx(expected, rel=1e-6)
    for name, values in expected_curve.items():
        np.testing.assert_allclose(curve[name], values, rtol=1e-6)


@pytest.mark.parametrize("dataset", ["SIRST", "IRSTD-1k", "NUDT-SIRST"])
def test_equal_to_pyirstdmetrics_on_perturbed_real_masks(data_root, dataset):
    rng = np.random.default_rng(0)
    masks = map(read_mask, sorted((data_root / dataset / "masks").glob("*.png"))[::12])
    pairs = [(perturbed(mask, rng), mask) for mask in masks]
    assert 20 < score(*pairs)["Pd"] < 95
    assert_equal_to_peer(pairs)


@given(seed=st.integers(0, 999))
def test_equal_to_pyirstdmetrics_where_targets_compete(seed):
    rng = np.random.default_rng(seed)
    crowded = rng.random((20, 24), "f4") ** 8, rng.random((20, 24)) < 0.1
    assert_equal_to_peer([crowded, (np.zeros((5, 5), "f4"), np.zeros((5, 5), bool))])


def test_auc_is_the_chance_of_ranking_a_target_pixel_higher():
    rng = np.random.default_rng(0)
    masks = rng.random((3, 40, 40)) < 0.05
    levels = (rng.normal(0, 60, masks.shape) + 90 * masks).clip(0, 255).round()
    wins = mannwhitneyu(levels[masks], levels[~masks]).statistic
    expected = 100 * wins / masks.sum() / (~masks).sum()
    assert score(*zip(levels / 255, masks, strict=True))["AUC"] == pytest.approx(expected)


def test_a_false_blob_as_large_as_a_hit_still_counts():
    scores = score((blobs((10, 10), (80, 80)), blobs((10, 10))))
    assert (scores["Pd"], scores["Fa"]) == pytest.approx((100, 400))


@pytest.mark.parametrize(("shift", "detected"), [(2, 100), (3, 0)])
def test_a_hit_is_less_than_three_pixels_away(shift, detected):
    assert score((blobs((10, 10 + shift)), blobs((10, 10))))["Pd"] == detected


def test_a_probability_of_one_half_is_background():
    assert score((0.5 * blobs((10, 10)), blobs((10, 10))))["Pd"] == 0


def test_fa_and_fpr_are_different_figures():
    scores = score((blobs((10, 10), (12, 10)), blobs((10, 10))))
    assert (scores["Fa"], scores["FPR"]) == pytest.approx((0, 4e6 / 9996))


def test_a_correctly_empty_frame_counts_for_fa_but_not_niou():
    scores = score((blobs((10, 10), (80, 80)), blobs((10, 10))), (blobs(), blobs()))
    assert (scores["nIoU"], scores["Fa"]) == pytest.approx((50, 200))


def test_figures_of_a_target_free_set_are_undefined():
    defined = {name: v for name, v in score((blobs(), blobs())).items() if not math.isnan(v)}
    assert defined == {"Fa": 0, "FPR": 0}


def test_counts_do_not_grow_with_the_frame():
    frames = (np.random.rand(side, side).astype("f4") for side in (20, 400))
    small, large = (len(pickle.dumps(count_frame(p, p > 0.999))) for p in frames)
    assert large < small + 50 < 3000


@pytest.mark.parametrize("value", [np.nan, -0.5, 1.5])
def test_values_that_are_no_probabilities_are_refused(value):
    with pytest.raises(InputError, match="probabilities in 0 to 1"):
        score((np.where(blobs((3, 3)), value, 0), blobs()))


def evaluate(metric, seg_logits, labels):
    sample = dict(
        seg_logits=dict(data=seg_logits), gt_sem_seg=dict(data=torch.tensor(labels)[None])
    )
    metric.process(None, [sample])
    return metric.evaluate(1)


def test_metric_reads_one_and_two_channel_heads():
    mask = blobs((10, 10), (40, 40))
    probability = torch.tensor(0.45 * mask + 0.4 * blobs((10, 10), (70, 70)) + 0.01).float()
    logits = torch.stack([1 - probability, probability]).log() + torch.randn(mask.shape)
    for seg_logits in (probability[None], logits):
        scores = evaluate(ISTDMetric(), seg_logits, mask.astype(int))
        assert (scores["IoU"], scores["Pd"], scores["Fa"]) == (50, 50, 0)


def test_metric_forgets_earlier_evaluations():
    metric, mask = ISTDMetric(), blobs((10, 10)).astype(int)
    probability, other = torch.rand(2, 1, 100, 100) ** 9
    first = evaluate(metric, probability, mask)
    assert evaluate(metric, other, mask) != first
    assert evaluate(metric, probability, mask) == first


def test_metric_refuses_masks_that_were_not_binarized():
    with pytest.raises(InputError, match="BinarizeMask"):
        evaluate(ISTDMetric(), torch.zeros(1, 100, 100), 255 * blobs((3, 3)))
