import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from mmseg_istd.errors import InputError
from mmseg_istd.evaluation import LandCoverMetric
from mmseg_istd.evaluation.comparison import compare_variants
from mmseg_istd.evaluation.land_cover import count_land_cover


@pytest.mark.filterwarnings("ignore:y_pred contains classes not in y_true")
@settings(max_examples=15, derandomize=True, deadline=None)
@given(classes=st.integers(2, 9), count=st.integers(8, 40), seed=st.integers(0, 99))
def test_scores_of_two_parts_equal_scikit_learn_on_the_whole(classes, count, seed):
    generator = np.random.default_rng(seed)
    probabilities = generator.dirichlet(np.ones(classes), count)
    labels, predicted = generator.integers(0, classes, count), probabilities.argmax(1)
    counts = count_land_cover(probabilities[:3], labels[:3])
    counts += count_land_cover(probabilities[3:], labels[3:])
    present = dict(labels=np.unique(labels), average="macro", zero_division=0)
    mse = metrics.mean_squared_error(np.eye(classes)[labels], probabilities)
    assert counts.scores() == pytest.approx(
        {
            "OA": 100 * metrics.accuracy_score(labels, predicted),
            "AA": 100 * metrics.balanced_accuracy_score(labels, predicted),
            "Kappa": 100 * metrics.cohen_kappa_score(labels, predicted),
            "Precision": 100 * metrics.precision_score(labels, predicted, **present),
            "MSE": mse,
            "RMSE": np.sqrt(mse),
        }
    )
    expected = metrics.confusion_matrix(labels, predicted, labels=range(classes))
    np.testing.assert_array_equal(counts.confusion, expected)


def test_metric_forgets_between_evaluations_and_leaves_the_undefined_undefined():
    metric = LandCoverMetric()
    metric.dataset_meta = {"classes": ["wood", "road"]}
    for label in (1, 0):
        metric.process(None, [{"probabilities": np.array([0.75, 0.25]), "label": label}])
        scores = metric.evaluate(1)
    assert scores["OA"] == scores["AA"] == 100 and scores["RMSE"] == 0.25
    assert np.isnan(scores["Kappa"])
    np.testing.assert_equal(
        metric.details,
        dict(classes=["wood", "road"], class_accuracy=[100, np.nan], confusion=[[1, 0], [0, 0]]),
    )


def test_label_beyond_the_model_is_refused():
    with pytest.raises(InputError, match="from 0 to 1"):
        count_land_cover(np.eye(2), np.array([0, 2]))


def runs(*accuracies, mse):
    return [dict(OA=value, AA=value, MSE=mse, RMSE=mse**0.5) for value in accuracies]


def test_comparison_equals_a_worked_example():
    found = compare_variants(
        dict(a=runs(1, 2, 3, mse=1), b=runs(2, 3, 4, mse=4), c=runs(6, 7, 8, mse=9))
    )
    middle = found["variants"]["b"]
    assert middle["OA"] == 3 and middle["OA_ci95"] == pytest.approx(4.3027 / 3**0.5, abs=1e-4)
    assert (middle["MSE_normalised"], middle["RMSE_normalised"]) == (3 / 8, 1 / 2)
    # With two degrees of freedom between groups, p = (1 + 2F / 6) ** -3.
    expected = dict(sum_of_squares=42, df_between=2, df_within=6, F=21, p=8**-3)
    assert found["anova"] == pytest.approx(expected)


def test_one_run_has_no_interval_and_no_anova():
    found = compare_variants(dict(a=runs(1, mse=1)))
    summary = found["variants"]["a"]
    assert np.isnan([summary["OA_ci95"], summary["MSE_normalised"], found["anova"]["p"]]).all()
