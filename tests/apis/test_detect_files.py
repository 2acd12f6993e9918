import csv
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from mmseg_istd import Detector
from mmseg_istd.apis.scoring import count_folder
from mmseg_istd.apis.testing import evaluate
from mmseg_istd.cli import main
from mmseg_istd.evaluation import compute_scores
from mmseg_istd.io.frames import FrameFile
from mmseg_istd.io.images import read_mask, write_image
from mmseg_istd.visualization.overlay import COLOURS
from tests.helpers import GREY, SCENE, write_frames, write_video


@pytest.fixture
def detect(trained_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *inputs, out="out", model=trained_run: main(
        ["detect", *map(str, inputs), "--out", out, "--model", str(model)]
    )


def written(folder):
    return sorted(path.name for path in Path("out", folder).iterdir())


def rows():
    with Path("out/detections.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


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


def test_stacks_and_videos_give_a_result_for_each_frame(detect, trained_run):
    frames = [np.roll(SCENE.frame, 2 * shift, axis=0) for shift in range(6)]
    expected = Detector(trained_run)(frames)
    Path("in").mkdir()
    cv2.imwritemulti("in/pages.tif", frames)
    np.save("in/array.npy", frames)
    write_video("in/clip é.mkv", frames)
    write_image("in/pages/000000.png", np.zeros((9, 9), np.uint8))
    assert detect("in", "--probabilities") == 0
    for name, file in (("pages_2", "pages.tif"), ("array", "array.npy"), ("clip é", "clip é.mkv")):
        for index, found in enumerate(expected):
            assert np.array_equal(read_mask(f"out/masks/{name}/{index:06d}.png"), found.mask)
            saved = np.load(f"out/probabilities/{name}/{index:06d}.npy")
            np.testing.assert_allclose(saved, found.probability, atol=1e-5)
        listed = [int(row["frame"]) for row in rows() if row["file"] == f"in/{file}"]
        assert listed == [index for index, found in enumerate(expected) for _ in found.targets]
    assert len(list(FrameFile("out/overlays/clip é.mp4"))) == 6


def test_the_json_holds_the_rows_of_the_csv(detect):
    for name in "ab":
        write_image(f"in/{name}.png", GREY)
    assert detect("in", model="default") == 0
    targets = json.loads(Path("out/detections.json").read_bytes())["targets"]
    assert targets == [
        {key: text if key == "file" else float(text) for key, text in row.items()} for row in rows()
    ]
    assert min(target["scr"] for target in targets) > 2


def test_an_interrupted_run_keeps_what_it_finished(detect, monkeypatch):
    for name in "abcdefgh":
        write_image(f"in/{name}.png", GREY[:-1] if name == "d" else GREY)
    threads, run = torch.get_num_threads(), Detector.detect

    def interrupt_at_d(detector, frame):
        if frame.shape != GREY.shape:
            raise KeyboardInterrupt
        return run(detector, frame)

    monkeypatch.setattr(Detector, "detect", interrupt_at_d)
    assert detect("in") == 130
    targets = json.loads(Path("out/detections.json").read_bytes())["targets"]
    for table in (rows(), targets):
        assert {row["file"] for row in table} == {"in/a.png", "in/b.png", "in/c.png"}
    assert written("masks")[:3] == ["a.png", "b.png", "c.png"]
    assert torch.get_num_threads() == threads


def test_true_masks_colour_the_overlay_and_surfaces_are_drawn(detect):
    write_image("in/a.png", GREY)
    write_image("truth/a.png", SCENE.mask.astype(np.uint8))
    assert detect("in", "--masks", "truth", "--surfaces") == 0
    assert (cv2.imread("out/overlays/a.png") == COLOURS["hit"]).all(axis=2).any()
    assert cv2.imread("out/surfaces/a.png").std() > 0


def test_a_bad_true_mask_costs_only_its_own_overlay(detect):
    Path("in").mkdir()
    for name in "ab":
        write_video(f"in/{name}.avi", [GREY] * 3)
    write_image("truth/b/000000.png", np.zeros((5, 5), np.uint8))
    assert detect("in", "--masks", "truth") == 1
    assert [len(list(FrameFile(f"out/overlays/{name}.mp4"))) for name in "ab"] == [3, 2]
    assert len({(row["file"], row["frame"]) for row in rows()}) == 6


def test_earlier_results_and_loops_of_links_are_no_inputs(detect):
    write_image(f"in/{'中' * 82}.png", GREY)
    Path("in/loop").symlink_to(".")
    assert detect("in", out="in/found") == detect("in") == 0
    assert written("masks") == [f"{'中' * 82}.png"]


def test_drafted_labels_are_not_drafted_again(detect, capsys):
    write_image("set/images/a.png", GREY)
    assert (detect("set/images", out="set"), detect("set/images", out="set")) == (0, 1)
    assert "data set with labels" in capsys.readouterr().err
