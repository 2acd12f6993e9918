"""Training, testing, classifying and studies of a multimodal scene, as a user runs them."""

import json

import numpy as np
import pytest
import rasterio
import scipy.io
import tifffile
import torch
from mmengine.hooks import Hook
from mmseg.registry import DATASETS
from PIL import Image
from rasterio.transform import from_origin

from mmseg_istd.apis import studies
from mmseg_istd.apis.classification import classify_scene
from mmseg_istd.apis.config import load_config
from mmseg_istd.apis.testing import evaluate
from mmseg_istd.apis.training import train
from mmseg_istd.cli import main
from mmseg_istd.datasets.synthetic_scene import generate_land_cover
from mmseg_istd.engine.checkpoints import read_checkpoint, resolve_checkpoint
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import configs_dir
from mmseg_istd.io.rasters import read_raster
from mmseg_istd.io.records import read_record
from mmseg_istd.visualization.land_cover import class_colours
from tests.scene_helpers import SCENE_CONFIG, SMALL_BRANCH, scene_config

SMALL = ["--cfg-options", *(f"model.branch.{k}={v}" for k, v in SMALL_BRANCH.items())]
NO_STAGES = {"model.scene_pipeline": None}


@pytest.fixture(scope="module")
def run_dir(tmp_path_factory):
    return train(scene_config(tmp_path_factory.mktemp("jdqn"), 100))


def test_trained_model_separates_what_no_single_modality_can(run_dir, tmp_path):
    evaluation = evaluate(scene_config(tmp_path), run_dir)
    assert evaluation.scores["AA"] > 85  # One modality confuses two of five classes: 80 at best.
    record = read_record(evaluation.record_path)
    assert np.sum(record["confusion"]) == record["split"][0]["samples"]
    assert record["classes"][0] == "Forest" and not record["split"][0]["optimistic"]


def test_pixels_that_a_checkpoint_trained_on_are_not_scored(run_dir, tmp_path):
    config = scene_config(tmp_path, **{"test_dataloader.dataset.split.fold": 1})
    with pytest.raises(InputError, match="training data"):
        evaluate(config, run_dir)


def test_the_saved_config_restores_a_run_whatever_the_order_of_modalities_and_stages(tmp_path):
    options = {"model.joint_branch": True, "model.recombination": 0.5, "model.diffusion_steps": 2}
    config = scene_config(tmp_path / "run", **options)
    config.model.scene_pipeline = dict(
        meyer=dict(type="MeyerTransform"), context=dict(type="PatchStatistics")
    )
    config.model.modalities = dict(sar=4, hs=dict(bands=32, log_scale=True, keep_bands=True))
    for loader in ("train", "val", "test"):
        config[f"{loader}_dataloader"].dataset.modalities = dict(sar=4, hs=32)
    run = train(config)
    (saved,) = (tmp_path / "run").glob("*.py")
    assert evaluate(load_config(saved), run).scores == evaluate(config, run).scores
    with pytest.raises(InputError, match="training data"):
        evaluate(load_config(saved, {"test_dataloader.dataset.split.fold": 1}), run)


def test_test_labels_do_not_reach_the_checkpoint(tmp_path):
    generator = np.random.default_rng(0)
    np.save(tmp_path / "a.npy", generator.normal(size=(16, 16, 3)))
    left = np.arange(16) < 8
    np.save(tmp_path / "train.npy", generator.integers(1, 3, (16, 16)) * left)
    states = []
    for run in range(2):
        np.save(tmp_path / "test.npy", generator.integers(0, 3, (16, 16)) * ~left)
        config = scene_config(tmp_path / str(run), val_cfg=None, val_dataloader=None)
        config.val_evaluator = None
        config.model.update(modalities=None, num_classes=2)
        config.model.modalities = dict(a=3)
        config.train_dataloader.dataset = dict(
            type="MultimodalSceneDataset",
            data_root=str(tmp_path),
            modalities=dict(a="a.npy"),
            classes=["x", "y"],
            labels="train.npy",
            test_labels="test.npy",
        )
        states.append(read_checkpoint(resolve_checkpoint(train(config)))["state_dict"])
    assert any("prototypes" in name for name in states[0])
    torch.testing.assert_close(*states, atol=0, rtol=0)


def test_resume_restores_the_target_network_and_the_exploration(tmp_path):
    seen = {}

    class Spy(Hook):
        def before_train_iter(self, runner, batch_idx, data_batch=None):
            dqn = runner.model.branches[0].dqn
            weights = [network[0].weight.detach().clone() for network in (dqn.target, dqn.online)]
            seen.setdefault(runner.iter, []).append((dqn.exploration_rate, *weights))

    options = {"default_hooks.checkpoint.interval": 4, "model.branch.target_interval": 3}
    config = scene_config(tmp_path, 6, **NO_STAGES, **options)
    train(config, hooks=[Spy()])
    train(config, resume=tmp_path / "iter_4.pth", hooks=[Spy()])
    assert len(seen[3]) == 1
    torch.testing.assert_close(*seen[4], atol=0, rtol=0)
    rate, target, online = seen[4][1]
    assert rate < seen[0][0][0] and not torch.equal(target, online)


def test_mixed_precision_trains(tmp_path):
    state = read_checkpoint(resolve_checkpoint(train(scene_config(tmp_path), amp=True)))
    assert state["state_dict"]["branches.0.dqn.steps"] == 2


def test_classify_keeps_the_georeference_and_blanks_no_data(run_dir, tmp_path):
    dataset = DATASETS.build(scene_config(tmp_path).train_dataloader.dataset)
    hs, sar = (dataset.scene.modalities[name].values.copy() for name in ("hs", "sar"))
    hs[:2], sar[:1] = -9999, np.nan
    place = dict(crs=rasterio.CRS.from_epsg(32633), transform=from_origin(5e5, 5e6, 10, 10))
    profile = dict(height=96, width=128, count=32, dtype="float32", nodata=-9999, **place)
    with rasterio.open(tmp_path / "hs.tif", "w", driver="GTiff", **profile) as file:
        file.write(np.moveaxis(hs, -1, 0))
    scipy.io.savemat(tmp_path / "both.mat", dict(other=hs, radar=sar))

    scene = ["--scene", f"sar={tmp_path}/both.mat:radar", f"hs={tmp_path}/hs.tif"]
    out = tmp_path / "maps"
    assert main(["classify", SCENE_CONFIG, str(run_dir), "--out", str(out), *scene, *SMALL]) == 0
    with rasterio.open(out / "classes.tif") as file:
        classes, colours = file.read(1), file.colormap(1)
        assert (file.crs, file.transform, file.nodata) == (*place.values(), 0)
        assert json.loads(file.tags()["CLASSES"])["4"] == "Water"
    assert not classes[0].any() and classes[1:].all()
    assert np.mean(classes.flat[dataset.pixels] == dataset.label_map.flat[dataset.pixels] + 1) > 0.9
    confidence = read_raster(out / "confidence.tif")
    assert vars(confidence.georeference) == place
    assert np.isnan(confidence.values[0]).all() and (confidence.values[1:] >= 1 / 5).all()
    drawn = {colour for _, colour in Image.open(out / "classes.png").getcolors(2**20)}
    assert {colours[value] for value in range(1, 6)} <= drawn


def test_classify_draws_the_stages_and_takes_any_class_name_as_text(run_dir, tmp_path):
    options = {"classes": [r"$\broken{$", "_b", "c", "d", "e"], "shape": (64, 70)}
    config = scene_config(tmp_path)
    config.test_dataloader.dataset.update(options)
    written = classify_scene(config, run_dir, tmp_path, stages=True)
    assert written[-1].name == "stages.png" and all(path.stat().st_size for path in written)
    assert np.load(tmp_path / "classes.npy").shape == (64, 70)


@pytest.mark.parametrize("count", [2, 20, 21, 100])
def test_each_class_has_its_own_colour(count):
    assert len(np.unique(class_colours(count), axis=0)) == count


def test_classify_refuses_wrong_bands_and_overwriting_an_input(run_dir, tmp_path, capsys):
    np.save(tmp_path / "a.npy", np.ones((5, 5, 4)))
    command = ["classify", SCENE_CONFIG, str(run_dir), "--out", str(tmp_path), *SMALL, "--scene"]
    assert main([*command, f"hs={tmp_path}/a.npy", f"sar={tmp_path}/a.npy"]) == 1
    assert "takes the bands {'hs': 32, 'sar': 4}" in capsys.readouterr().err
    (tmp_path / "a.npy").rename(tmp_path / "classes.npy")
    assert main([*command, f"hs={tmp_path}/classes.npy"]) == 1
    assert "is an input" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["classes.npy"]


def test_study_continues_its_record_and_refuses_that_of_other_settings(tmp_path, capsys):
    command = ["study", SCENE_CONFIG, "fusion", "--work-dir", str(tmp_path), *SMALL]
    command += ["model.scene_pipeline=None", "train_cfg.max_iters=3"]
    assert main([*command, "--seeds", "1"]) == 0
    capsys.readouterr()
    assert main([*command, "--seeds", "2"]) == 0
    printed = capsys.readouterr().out
    assert "seed 1" in printed and "seed 0" not in printed and "F(2, 3)" in printed
    record = read_record(*tmp_path.glob("*.fusion.test.json"))
    assert list(record["variants"]) == ["DMN", "averaging", "majority voting"]
    assert len({run["scores"]["MSE"] for run in record["runs"]}) == 6
    assert main([*command, "train_cfg.max_iters=4"]) == 1
    assert "other ['settings']" in capsys.readouterr().err


@pytest.fixture
def study_runs(tmp_path, monkeypatch):
    """Run a study for one seed, and return its record and the runners that it built."""
    runners, build = [], studies.build_runner
    monkeypatch.setattr(studies, "build_runner", lambda c: runners.append(build(c)) or runners[-1])

    def run(study, options=NO_STAGES, **arguments):
        config = scene_config(tmp_path, 1, **options)
        return studies.run_study(config, study, tmp_path / "r.json", seeds=1, **arguments), runners

    return run


def scored_pixels(runners):
    return np.concatenate([runner.test_dataloader.dataset.pixels for runner in runners])


def test_validation_study_scores_no_test_pixel(study_runs, tmp_path):
    record, runners = study_runs("seeds", split="val")
    test = DATASETS.build(scene_config(tmp_path).test_dataloader.dataset)
    assert len(runners) == 4 and not record["optimistic"]
    assert not np.isin(scored_pixels(runners), test.pixels).any()


def test_kfold_study_scores_each_label_once(study_runs):
    record, runners = study_runs("kfold", values=[2])
    everything = np.union1d(*(runner.train_dataloader.dataset.pixels for runner in runners))
    np.testing.assert_array_equal(np.sort(scored_pixels(runners)), everything)
    assert record["optimistic"]


def test_fraction_study_trains_on_that_share(study_runs):
    _, (runner,) = study_runs("fraction", values=[0.6])
    sizes = len(runner.train_dataloader.dataset), len(runner.test_dataloader.dataset)
    assert sizes[0] / sum(sizes) == pytest.approx(0.6, abs=0.01)


def test_epoch_study_passes_over_the_labels_that_often(study_runs):
    _, (runner,) = study_runs("epochs", values=[2])
    assert 0 <= runner.iter * 128 - 2 * len(runner.train_dataloader.dataset) < 128


def test_ablation_switches_off_one_stage_at_a_time(study_runs):
    off = {f"model.scene_pipeline.{name}": None for name in ("kalman", "meyer", "deepjoint", "lvp")}
    record, runners = study_runs("ablation", off | {"model.scene_pipeline.orb": None})
    models = dict(zip(record["variants"], (runner.model for runner in runners), strict=True))
    assert {name: list(model.stages) for name, model in models.items()} == {
        "as configured": ["patch", "moments"],
        "without moments": ["patch"],
        "plain DQN": ["patch"],
        "cross-entropy": ["patch", "moments"],
    }
    assert not models["plain DQN"].branches[0].projections
    assert models["cross-entropy"].branches[0].dqn.objective == "cross_entropy"


def test_an_infrared_config_is_refused(tmp_path):
    config = load_config("wt_hmff/wt-hmff_r20_1xb4-400e_sirst.py")
    with pytest.raises(InputError, match="MultimodalClassifier"):
        studies.run_study(config, "seeds", tmp_path / "r.json")
    with pytest.raises(InputError, match="MultimodalClassifier"):
        classify_scene(config, tmp_path, tmp_path)


def test_the_manuals_config_for_a_users_scene_trains_and_tests(tmp_path, monkeypatch):
    manual = (configs_dir().parent / "docs" / "multimodal.md").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(manual.split("```python")[1].split("```")[0])
    (folder := tmp_path / "my_scene").mkdir()
    scene, label_map = generate_land_cover((96, 96), dict(hs=120, sar=2), 3)
    hs, sar = (raster.values for raster in scene.modalities.values())
    tifffile.imwrite(folder / "cube.tif", hs, planarconfig="contig", photometric="minisblack")
    tifffile.imwrite(folder / "labels.tif", (label_map + 1).astype(np.uint8))
    scipy.io.savemat(folder / "radar.mat", dict(vv_vh=sar, angle=sar[..., 0]))
    monkeypatch.chdir(tmp_path)
    config = load_config("mine.py", {"train_cfg.max_iters": 30, "log_level": "ERROR"})
    assert evaluate(config, train(config)).scores["AA"] > 85
