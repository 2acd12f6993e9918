import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

from mmseg_istd import Detector
from mmseg_istd.apis.scoring import count_folder
from mmseg_istd.apis.testing import evaluate
from mmseg_istd.cli import main
from mmseg_istd.datasets import ISTDDataset, generate_scene
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation import compute_scores
from mmseg_istd.io.images import read_mask, write_image
from tests.helpers import write_frames

SCENE = generate_scene(3, (70, 90), num_targets=(2, 2), contrast=(12, 15))
GREY = ((SCENE.frame - SCENE.frame.min()) * (255 / np.ptp(SCENE.frame))).astype(np.uint8)


@pytest.fixture(scope="module")
def detector(trained_run):
    return Detector(trained_run)


@pytest.fixture
def detect(trained_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *inputs, out="out": main(
        ["detect", *map(str, inputs), "--out", out, "--model", str(trained_run)]
    )


def written(folder):
    return sorted(path.name for path in Path("out", folder).iterdir())


def rows():
    with Path("out/detections.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_finds_the_targets_of_a_new_scene(detector):
    found = detector(SCENE.frame)
    expected = sorted((target.row, target.column) for target in SCENE.targets)
    np.testing.assert_allclose(sorted((t.y, t.x) for t in found.targets), expected, atol=1.5)
    for target in found.targets:
        left, top, right, bottom = target.box
        assert found.mask[top:bottom, left:right].sum() == target.area
        assert found.probability[top:bottom, left:right].max() == target.score


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("14-bit.png", GREY.astype(np.uint16) * 2 + 7000),
        ("14-bit.tiff", GREY.astype(np.uint16) + 16000),
        ("kelvin.tiff", 290 + GREY.astype(np.float32) / 50),
        ("colour.bmp", np.dstack([GREY] * 3)),
        ("alpha é.png", np.dstack([GREY] * 3 + [GREY[::-1]])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_frame_gives_the_detections_of_its_8_bit_twin(detector, tmp_path, name, twin):
    write_image(tmp_path / name, twin)
    expected = detector(GREY)
    assert expected.targets
    for frame in (twin, tmp_path / name):
        np.testing.assert_array_equal(detector(frame).mask, expected.mask)


def test_training_pipelines_keep_16_bits(tiny_config, tmp_path):
    write_frames(tmp_path, "ab")
    write_image(tmp_path / "images/a.png", GREY[:24, :32])
    write_image(tmp_path / "images/b.png", GREY[:24, :32].astype(np.uint16) + 1000)
    narrow, deep = ISTDDataset(tmp_path, pipeline=tiny_config().test_pipeline)
    np.testing.assert_allclose(deep["inputs"], narrow["inputs"], atol=1e-4)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (64, 64)])
def test_a_constant_frame_has_no_targets(detector, size):
    found = detector(np.full(size, 77, np.uint8))
    assert found.mask.shape == size and found.targets == []


def test_detect_then_score_equals_test(detect, tiny_config, trained_run, scenes_dir):
    expected = evaluate(tiny_config(), trained_run).scores
    (frames,) = scenes_dir.glob("scenes-test-*")
    assert detect(frames / "images") == 0
    scores = compute_scores(count_folder("out/masks", frames / "masks"))
    assert scores | {"AUC": 0} == expected | {"AUC": 0}
    assert len(written("overlays")) == 7
    assert sum(int(row["area"]) for row in rows()) == sum(
        read_mask(path).sum() for path in Path("out/masks").iterdir()
    )


def test_a_broken_file_is_named_and_the_rest_are_finished(detect, capsys):
    for name in ("a.png", "c.png"):
        write_image(Path("in", name), GREY)
    for name in ("b.png", "._a.png"):
        Path("in", name).write_text("broken")
    assert detect("in") == 1
    errors = capsys.readouterr().err
    assert "b.png" in errors and "._a" not in errors
    assert written("masks") == ["a.png", "c.png"]


def test_inputs_with_one_stem_keep_their_own_results(detect):
    inputs = ["a.png", "a.bmp", "A.tiff", "a_2.png", "sub/a.png"]
    for name in inputs:
        write_image(name, GREY)
    assert detect(*inputs) == 0
    assert len({name.lower() for name in written("masks")}) == 5


def test_results_never_replace_inputs_or_labels(detect, capsys):
    write_frames(Path("set"), "a")
    before = Path("set/masks/a.png").read_bytes()
    assert detect("set/images", out="set") == detect("set/masks/a.png", out="set") == 1
    assert capsys.readouterr().err.count("choose another --out") == 2
    assert Path("set/masks/a.png").read_bytes() == before


def test_file_names_stay_text_in_the_table(detect):
    write_image("=1+1,x.png", GREY)
    assert detect("=1+1,x.png") == 0
    assert {row["file"] for row in rows()} == {"./=1+1,x.png"}


def test_frames_that_cannot_be_done_are_named(detect, capsys):
    Path("in").mkdir()
    cv2.imwritemulti("in/stack.tif", [GREY] * 3)
    write_image("in/huge.png", np.zeros((4097, 4096), np.uint8))
    write_image("in/raw.pgm", SCENE.frame)
    assert detect("in") == 1
    errors = capsys.readouterr().err
    assert "stack.tif holds several frames" in errors and "huge.png: a frame of" in errors
    assert written("masks") == ["raw.png"]


def test_an_unknown_device_is_named(trained_run):
    with pytest.raises(InputError, match="device 'gpu'"):
        Detector(trained_run, device="gpu")
