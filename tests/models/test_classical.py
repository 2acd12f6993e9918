"""The classical detectors, against their equations written out pixel by pixel."""

import itertools

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from mmseg_istd import Detector
from mmseg_istd.apis.calibration import best_level, calibrate
from mmseg_istd.apis.config import load_config
from mmseg_istd.apis.testing import evaluate
from mmseg_istd.errors import InputError
from mmseg_istd.io.records import read_record
from mmseg_istd.models import IPI, WSLCM, TopHat
from mmseg_istd.models.classical import ipi
from tests.helpers import tiny_run_options


def scene(height=24, width=31):
    rows, columns = np.indices((height, width))
    spot = 120 * np.exp(-((rows - 11) ** 2 + (columns - 19) ** 2) / 3)
    return (40 + rows + columns / 2 + spot + np.random.normal(0, 1, rows.shape)).astype("f4")


def test_top_hat_is_scipys():
    grey = scene()
    np.testing.assert_allclose(TopHat(7).respond(grey), ndimage.white_tophat(grey, 7), atol=1e-4)


def test_wslcm_follows_its_equations():
    grey = scene()
    padded = np.pad(grey.astype(float), 20, "edge")

    def cell(row, column, side):
        return padded[row + 20 - side // 2 :, column + 20 - side // 2 :][:side, :side]

    def measure(row, column, side):
        steps = itertools.product((0, -side, side), repeat=2)
        cells = [cell(row + down, column + across, side) for down, across in steps]
        peaks = np.array([np.mean(sorted(values.flat)[-9:]) for values in cells])
        own, *others = peaks - np.mean(cells, axis=(1, 2))
        smooth = (cell(row, column, 3) * [[1, 2, 1], [2, 4, 2], [1, 2, 1]]).sum() / 16
        contrast = max(0, smooth**2 / peaks[1:].max() - smooth)
        return contrast * own * max(0, own - max(others)) / max(np.std(others, ddof=1), 1)

    pixels = list(itertools.product((0, 10, 11, 12, 23), (0, 18, 19, 21, 30)))
    expected = [max(measure(*pixel, side) for side in (5, 7)) for pixel in pixels]
    response = WSLCM((5, 7), min_deviation=1).respond(grey)
    assert np.count_nonzero(expected) > 5
    assert [response[pixel] for pixel in pixels] == pytest.approx(expected, rel=1e-3, abs=0.01)


@pytest.mark.parametrize("shape", [(60, 200), (200, 60)])
def test_a_planted_sparse_matrix_is_recovered(shape):
    low_rank = np.random.randn(shape[0], 3) @ np.random.randn(3, shape[1])
    sparse = 10 * np.random.randn(*shape) * (np.random.rand(*shape) < 0.03)
    found = ipi.sparse_part((low_rank + sparse).astype("f4"), 200**-0.5)
    np.testing.assert_allclose(found, sparse, atol=0.1)


def test_ipi_takes_the_median_over_the_patches_that_hold_a_pixel(monkeypatch):
    sparse = np.random.randn(6, 8, 8, 8).astype("f4")
    monkeypatch.setattr(ipi, "sparse_part", lambda *_: sparse.reshape(48, 64))
    layers = np.full((6, 8, 21, 29), np.nan)
    for (i, top), (j, left) in itertools.product(
        enumerate((0, 3, 6, 9, 12, 13)), enumerate(range(0, 22, 3))
    ):
        layers[i, j, top : top + 8, left : left + 8] = sparse[i, j]
    expected = np.nanmedian(layers, axis=(0, 1)).clip(min=0)
    np.testing.assert_allclose(IPI(8, 3).respond(scene(21, 29)), expected, atol=1e-6)


@pytest.mark.parametrize("detector", [TopHat(), WSLCM(), IPI(12, 4, max_side=32)], ids=type)
def test_any_frame_has_a_response_that_peaks_on_its_target(detector):
    frame = torch.from_numpy(scene(40, 50))[None, None]
    (response,), (rescaled,) = detector(frame), detector(64 * frame + 1000)
    assert divmod(int(response.argmax()), 50) == pytest.approx((11, 19), abs=1)
    torch.testing.assert_close(rescaled, response, rtol=0, atol=1e-3 * float(response.max()))
    for flat in (torch.ones(1, 1, 1, 1), torch.ones(2, 1, 3, 70)):
        assert detector(flat)[0].equal(0 * flat)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [(TopHat, {"size": 4}), (WSLCM, {"cells": (3,)}), (WSLCM, {"cells": ()}), (IPI, {"step": 60})],
)
def test_settings_that_cannot_work_are_refused(kind, settings):
    with pytest.raises(InputError):
        kind(**settings)


@given(st.lists(st.tuples(st.integers(-1, 6), st.booleans()), min_size=1))
def test_the_level_is_the_best_of_all(pixels):
    scores, truth = map(np.array, zip(*pixels, strict=True))

    def iou(level):
        return 100 * ((scores > level) & truth).sum() / max(((scores > level) | truth).sum(), 1)

    best, level = best_level(scores.astype("f4"), truth)
    assert level > 0 and [best, iou(level)] == pytest.approx([max(map(iou, range(7)))] * 2)


def test_a_calibrated_detector_scores_what_calibration_found(scenes_dir, tmp_path):
    options = {k: v for k, v in tiny_run_options(scenes_dir).items() if k.startswith("val_")}
    options |= {"val_dataloader.dataset.type": "SyntheticISTDDataset", "log_level": "ERROR"}
    config = load_config("baselines/tophat_sirst.py", options, work_dir=tmp_path)
    choice = calibrate(config, tmp_path / "mine.safetensors")
    evaluation = evaluate(config, tmp_path / "mine.safetensors", split="val", name="Mine")
    record = read_record(evaluation.record_path)
    assert 10 < record["scores"]["IoU"] == pytest.approx(choice["score"])
    assert [part["role"] for part in record["training"]["data"]] == ["validation"]
    assert (record["name"], record["cost"]["parameters"]) == ("Mine", 0)


@pytest.mark.parametrize("name", ["tophat", "wslcm", "ipi"])
def test_shipped_baselines_detect_by_name(name):
    (target,) = Detector(name)(scene(70, 90)).targets
    assert (target.y, target.x) == pytest.approx((11, 19), abs=1)
