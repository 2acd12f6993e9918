import numpy as np
import pytest

from mmseg_istd import Detector
from mmseg_istd.apis.thresholds import pick_threshold
from mmseg_istd.cli import main
from mmseg_istd.errors import InputError


@pytest.fixture(scope="module")
def identity(trained_run):
    """A detector for which a frame is its own probability map."""
    detector = Detector(trained_run)
    detector.runtime = lambda frame: frame
    return detector


def frames():
    probability, truth = np.zeros((100, 100), np.float32), np.zeros((100, 100), bool)
    probability[10, [10, 30, 50]], truth[10, [10, 30, 50]] = (0.97, 0.75, 0.25), True
    probability[50, [10, 30]] = 0.87, 0.35
    return [(probability, truth)]


@pytest.mark.parametrize(
    ("budget", "threshold", "found"), [(0, 0.9, 1), (100, 0.5, 2), (199, 0.5, 2), (200, 0.2, 3)]
)
def test_the_best_pd_within_the_budget_is_chosen(identity, budget, threshold, found):
    point = pick_threshold(identity, frames(), budget)
    assert (point.threshold, point.scores["Pd"]) == (threshold, pytest.approx(100 * found / 3))


def test_a_budget_that_cannot_be_met_is_refused(identity):
    with pytest.raises(InputError, match="lowest Fa is 1000000"):
        pick_threshold(identity, [(np.ones((8, 8), "f4"), np.zeros((8, 8), bool))], 10)


def test_the_command_never_chooses_on_training_frames(trained_run, scenes_dir, capsys):
    def run(split):
        root = min(scenes_dir.glob(f"scenes-{split}-*"), key=lambda path: path.stat().st_mtime)
        return main(["threshold", str(root), "--max-fa", "500", "--model", str(trained_run)])

    assert (run("val"), run("train")) == (0, 1)
    printed = capsys.readouterr()
    assert "On 5 frames" in printed.out and "new to the model" in printed.err
