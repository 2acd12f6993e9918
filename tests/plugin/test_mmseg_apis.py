"""MMSeg's own inference functions on our config, against ``Detector``."""

from itertools import product

import numpy as np
import pytest
import torch
from mmseg.apis import MMSegInferencer, inference_model, init_model
from scipy import ndimage

from mmseg_istd import Detector
from mmseg_istd.datasets import generate_scene
from mmseg_istd.engine.checkpoints import resolve_checkpoint
from mmseg_istd.io.images import read_image, write_image
from mmseg_istd.models import normalize_frames


@pytest.fixture
def checkpoint(trained_run):
    return str(resolve_checkpoint(trained_run))


@pytest.fixture
def frame(tmp_path):
    write_image(tmp_path / "frame.png", generate_scene((0, 1, 0), (96, 128)).frame)
    return str(tmp_path / "frame.png")


@pytest.fixture
def expected(checkpoint, frame):
    detection = Detector(checkpoint, device="cpu")(frame)
    assert detection.targets
    return detection


def assert_equals(sample, detection):
    np.testing.assert_allclose(sample.seg_logits.data[0], detection.probability, atol=1e-4)
    np.testing.assert_array_equal(sample.pred_sem_seg.data[0], detection.mask)


def test_inference_model_takes_paths_and_arrays(tiny_config, checkpoint, frame, expected):
    model = init_model(tiny_config(), checkpoint, device="cpu")
    assert list(model.dataset_meta["classes"]) == ["background", "target"]
    for source in (frame, read_image(frame)):
        assert_equals(inference_model(model, source), expected)


def test_the_inferencer_predicts_and_draws(tiny_config, checkpoint, frame, expected, tmp_path):
    inferencer = MMSegInferencer(tiny_config(), checkpoint, device="cpu")
    for source in (frame, read_image(frame)):
        assert_equals(inferencer(source, return_datasamples=True), expected)
    inferencer(frame, out_dir=str(tmp_path / "out"))
    (mask,) = (tmp_path / "out/pred").iterdir()
    np.testing.assert_array_equal(read_image(mask).squeeze(), expected.mask)
    assert (tmp_path / "out/vis/frame.png").is_file()


def test_sliding_windows_are_averaged_and_keep_the_targets(
    tiny_config, checkpoint, frame, expected
):
    slide = {"model.test_cfg": dict(mode="slide", crop_size=(64, 64), stride=(32, 32))}
    model = init_model(tiny_config(slide), checkpoint, device="cpu")
    sample = inference_model(model, frame)

    x = normalize_frames(torch.from_numpy(read_image(frame).squeeze().astype("f4"))[None, None])
    logits = torch.full((6, 96, 128), torch.nan)
    for index, (top, left) in enumerate(product((0, 32), (0, 32, 64))):
        window = ..., slice(top, top + 64), slice(left, left + 64)
        logits[index][window] = model(x[window]).detach()[0, 0]
    torch.testing.assert_close(sample.seg_logits.data[0], logits.nanmean(0).sigmoid())
    labels, count = ndimage.label(expected.mask, np.ones((3, 3)))
    assert set(labels[sample.pred_sem_seg.data[0].bool().numpy()]) >= set(range(1, count + 1))
