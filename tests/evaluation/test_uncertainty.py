import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from mmseg_istd.evaluation.scores import COLUMNS
from mmseg_istd.evaluation.uncertainty import bootstrap_intervals, paired_differences


def columns(seed, frames=60, skill=0.7):
    random = np.random.default_rng(seed)
    counts = {name: random.integers(0, 20, frames) for name in COLUMNS}
    ones = np.ones(frames, int)
    return counts | dict(pixels=999 * ones, targets=ones, detected=random.binomial(ones, skill))


def pooled_iou(hits, extra, missed, axis=-1):
    return 100 * hits.sum(axis) / (hits + extra + missed).sum(axis)


def test_intervals_are_scipys():
    first, second = columns(0), columns(1)
    ours, theirs = ([counts[name] for name in COLUMNS[1:4]] for counts in (first, second))

    def gap(*counts, axis):
        return pooled_iou(*counts[:3], axis) - pooled_iou(*counts[3:], axis)

    for actual, data, statistic in (
        (bootstrap_intervals(first)["IoU"], ours, pooled_iou),
        (paired_differences(first, second)["IoU"].interval, ours + theirs, gap),
    ):
        expected = stats.bootstrap(data, statistic, paired=True, method="percentile")
        assert actual == pytest.approx(expected.confidence_interval, abs=0.5)


@pytest.mark.parametrize("skill", [0.4, 0.55, 0.7])
def test_with_one_target_a_frame_the_paired_test_is_mcnemars(skill):
    first, second = columns(0), columns(1, skill=skill)
    gains = first["detected"] - second["detected"]
    exact = stats.binomtest((gains > 0).sum(), np.count_nonzero(gains)).pvalue
    difference = paired_differences(first, second)["Pd"]
    assert difference.value == pytest.approx(100 * gains.mean())
    assert difference.p == pytest.approx(exact, abs=0.025)


@settings(max_examples=5)
@given(st.integers(0, 999), st.integers(1, 9))
def test_order_does_not_matter_and_no_method_differs_from_itself(seed, frames):
    counts = columns(seed, frames)
    backwards = {name: column[::-1] for name, column in counts.items()}
    assert bootstrap_intervals(counts) == bootstrap_intervals(backwards)
    assert {(d.value, d.p) for d in paired_differences(counts, counts).values()} == {(0, 1)}


def test_an_undefined_figure_has_no_interval_and_no_evidence():
    counts = columns(0) | dict.fromkeys(("targets", "detected"), np.zeros(60))
    assert np.isnan(bootstrap_intervals(counts)["Pd"]).all()
    assert paired_differences(counts, counts)["Pd"].p == 1
