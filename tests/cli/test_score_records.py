"""Entering a method from its predictions."""

import shutil

import numpy as np
import pytest

from mmseg_istd.cli import main
from mmseg_istd.io.images import write_image, write_mask
from mmseg_istd.io.records import read_record
from tests.helpers import write_frames


@pytest.fixture
def enter(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_frames(tmp_path / "set", "abcd")
    shutil.copytree("set/masks", "predictions")
    (tmp_path / "set/test.txt").write_text("a\nb\n")
    (tmp_path / "set/train.txt").write_text("c\nd\n")

    def run(*options):
        folders = "predictions", "set/masks", "--split=set/test.txt"
        if main(["score", *folders, "--record=mine.json", *options]):
            assert not (tmp_path / "mine.json").exists()
            return capsys.readouterr().err
        return read_record("mine.json")

    return run


def test_the_record_holds_what_the_author_states(enter):
    record = enter("--trained-on=set/train.txt", "--selection=last", "--name=A", "--gflops=2")
    (part,) = record["training"]["data"]
    assert (part["dataset"], part["source"], part["samples"]) == ("set", "train.txt", 2)
    assert (record["name"], record["training"]["selection"]) == ("A", {"stated": "last"})
    assert record["cost"] == {"parameters": None, "gflops": 2}
    assert enter()["training"]["data"] is None
    assert enter("--untrained")["training"]["data"] == []


def test_pd_is_broken_down_by_size_and_contrast(enter, tmp_path):
    mask = np.zeros((24, 32), bool)
    mask[5:8, 5:8] = mask[15:17, 25:30] = True
    clutter = 100 + 10 * (-1) ** np.indices(mask.shape).sum(axis=0)
    frame = np.where(mask, np.where(np.arange(32) < 16, 130, 200), clutter)
    write_image(tmp_path / "set/images/a.png", frame.astype("u1"))
    write_mask(tmp_path / "set/masks/a.png", mask)
    write_mask(tmp_path / "predictions/a.png", frame == 200)
    (tmp_path / "set/test.txt").write_text("a")
    record = enter()
    assert record["targets"]["contrast"] == pytest.approx([3, 10], abs=0.02)
    assert record["Pd_by"]["area"]["Pd"] == [0, 100, None, None]
    assert record["Pd_by"]["contrast"]["Pd"] == [None, 0, None, 100]


@pytest.mark.parametrize("option", ["--trained-on", "--validated-on"])
def test_seen_frames_are_refused_under_any_name(enter, tmp_path, option):
    write_frames(tmp_path / "other", "xy")
    shutil.copy("set/images/b.png", "other/images/y.png")
    (tmp_path / "other/list.txt").write_text("y\n")
    for source in ("other", "other/images", "other/list.txt"):
        assert "1 of the 2 test frames" in enter(option, "set/train.txt", source)


def test_missing_predictions_and_frames_are_errors(enter, tmp_path):
    (tmp_path / "set/images").rename("frames")
    assert "--images" in enter()
    (tmp_path / "predictions/b.png").unlink()
    assert "no prediction for 'b'" in enter("--images=frames")


def test_resized_predictions_need_saying_and_are_another_protocol(enter, tmp_path):
    native = enter()
    (tmp_path / "mine.json").unlink()
    for name in "ab":
        np.save(f"predictions/{name}.npy", np.zeros((16, 16)))
        (tmp_path / f"predictions/{name}.png").unlink()
    assert "--size" in enter()
    resized = enter("--size=16")
    assert resized["frames"]["pixels"] == [256, 256] and resized["protocol"] != native["protocol"]
