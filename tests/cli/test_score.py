import json

import numpy as np
import pytest

from mmseg_istd.cli import main
from mmseg_istd.io.images import write_image, write_mask

TRUTH = np.zeros((100, 100), bool)
TRUTH[10:12, 10:12] = True
PREDICTED = TRUTH | np.roll(TRUTH, 50)


@pytest.fixture
def score(tmp_path, capsys):
    write_mask(tmp_path / "masks/a_pixels0.png", TRUTH)
    write_mask(tmp_path / "masks/b_pixels0.png", TRUTH & False)
    (tmp_path / "predictions").mkdir()

    def run(predictions, *options):
        for name, values in predictions.items():
            save = np.save if name.endswith(".npy") else write_image
            save(tmp_path / "predictions" / name, values)
        status = main(["score", str(tmp_path / "predictions"), str(tmp_path / "masks"), *options])
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return run


@pytest.mark.parametrize(
    ("suffix", "dtype", "high", "low"),
    [
        (".png", "u1", 1, 0),
        (".png", "u1", 255, 0),
        (".png", "u1", 128, 1),
        (".png", "u2", 40000, 255),
        (".tiff", "f4", 0.6, 0.4),
        (".npy", "f8", 0.6, 0.4),
        (".npy", "i8", 1, 0),
        (".npy", "?", 1, 0),
    ],
)
def test_masks_and_probability_maps_in_any_form(score, suffix, dtype, high, low):
    maps = {"a": np.where(PREDICTED, high, low), "b": np.full(TRUTH.shape, low)}
    printed = score(
        {name + suffix: values.astype(dtype) for name, values in maps.items()}, "--json"
    )
    figures = json.loads(printed)
    assert [figures[name] for name in ("IoU", "nIoU", "Pd", "Fa")] == [50, 50, 100, 200]


def test_a_split_list_picks_the_frames_and_undefined_figures_say_so(score, tmp_path):
    (tmp_path / "list.txt").write_text("b.png\r\n")
    options = "--split", str(tmp_path / "list.txt")
    assert json.loads(score({"b.npy": TRUTH & False}, *options, "--json"))["Pd"] is None
    assert "undefined" in score({}, *options)


@pytest.mark.parametrize(
    ("predictions", "reason"),
    [
        ({"a.npy": PREDICTED}, "no prediction for 'b'"),
        ({"a.npy": PREDICTED, "b.npy": np.zeros((50, 50), bool)}, "b.npy"),
        ({"a.png": PREDICTED.astype("u1"), "b.png": 255 * PREDICTED.astype("u1")}, "one scale"),
        ({"a.npy": PREDICTED - 0.5, "b.npy": PREDICTED}, "apply the sigmoid"),
    ],
)
def test_bad_predictions_are_named(score, predictions, reason):
    assert reason in score(predictions)
