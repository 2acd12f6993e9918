import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmseg_istd import Detector
from mmseg_istd.apis.export import export_detector
from mmseg_istd.cli import main
from mmseg_istd.errors import InputError
from mmseg_istd.io.images import write_image
from tests.helpers import REPOSITORY, SCENE, write_video


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "detector.onnx"
    assert main(["export", "--out", str(path)]) == 0
    return path


@pytest.fixture(scope="module")
def both(exported):
    return Detector(), Detector(exported)


@given(height=st.integers(1, 70), width=st.integers(5, 90), channels=st.sampled_from([1, 3, 4]))
def test_onnx_equals_pytorch_at_any_size(both, height, width, channels):
    frame = np.dstack([SCENE.frame[:height, :width].astype("f4")] * channels)
    frame[0, 0] = np.nan
    original, onnx = (detector(frame).probability for detector in both)
    np.testing.assert_allclose(onnx, original, atol=1e-3)


def test_the_snippets_of_the_detection_page_run(exported, both, monkeypatch):
    monkeypatch.chdir(exported.parent)
    write_image("frame.png", SCENE.frame)
    write_video("flight.avi", [SCENE.frame] * 2)
    page = (REPOSITORY / "docs/detection.md").read_text(encoding="utf-8")
    ours, standalone = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(ours.replace(".mp4", ".avi"), {})
    exec(standalone, names := {})
    assert "mmseg" not in standalone and names["mask"].any()
    np.testing.assert_array_equal(names["mask"], both[0](SCENE.frame).mask)


def test_safetensors_keep_a_run_whole_or_at_half_the_size(trained_run, tmp_path):
    whole, half = tmp_path / "whole.safetensors", tmp_path / "half.safetensors"
    assert export_detector(trained_run, whole) == 0 < export_detector(trained_run, half, half=True)
    assert half.stat().st_size < whole.stat().st_size
    assert Detector(whole).runtime.trained_on == Detector(trained_run).runtime.trained_on != set()


def test_an_export_that_disagrees_is_not_written(trained_run, tmp_path, monkeypatch):
    monkeypatch.setattr("mmseg_istd.apis.export.normalize_frames", lambda frame: frame[:, :1])
    with pytest.raises(InputError, match="was not written"):
        export_detector(trained_run, tmp_path / "wrong.onnx")
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_exported_or_opened_is_named(tmp_path):
    with pytest.raises(InputError, match="classical"):
        export_detector("tophat", tmp_path / "a.onnx")
    for name in ("cut.onnx", "cut.safetensors"):
        (tmp_path / name).write_text("cut short")
        with pytest.raises(InputError, match=f"{name} is damaged"):
            Detector(tmp_path / name)
