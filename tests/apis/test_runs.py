"""Training and testing, through the runner."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from mmengine.hooks import Hook

from mmseg_istd.apis.config import load_config
from mmseg_istd.apis.demo import run_demo
from mmseg_istd.apis.testing import evaluate
from mmseg_istd.apis.training import train
from mmseg_istd.cli import main
from mmseg_istd.engine.checkpoints import last_checkpoint, read_checkpoint
from mmseg_istd.errors import InputError
from mmseg_istd.io.records import read_record
from tests.helpers import PAPER_CONFIG, SYNTHETIC_CONFIG, tiny_run_options, write_frames


def on_folder(root, split="test", **dataset):
    settings = dict(type="ISTDDataset", data_root=str(root), **dataset)
    pipeline = load_config(SYNTHETIC_CONFIG).test_pipeline
    return {f"{split}_dataloader.dataset": dict(settings, pipeline=pipeline, _delete_=True)}


def test_a_run_learns_and_its_record_says_how(tiny_config, trained_run):
    evaluation = evaluate(tiny_config(), trained_run)
    record = read_record(evaluation.record_path)
    assert record["scores"] == evaluation.scores
    assert record["scores"]["IoU"] > 40 and record["scores"]["Pd"] > 60

    frames = {name: np.sum(column) for name, column in record["frames"].items()}
    assert 100 * frames["detected"] / frames["targets"] == pytest.approx(record["scores"]["Pd"])
    assert frames["pixels"] == 7 * 57 * 70
    assert record["names"] == [f"test_{index:04}" for index in range(7)]
    data = record["split"] + record["training"]["data"]
    roles = [(part["role"], part["samples"]) for part in data]
    assert roles == [("test", 7), ("training", 24), ("validation", 5)]
    assert (record["training"]["seed"], record["training"]["selection"]["by"]) == (0, "IoU")
    assert record["config"]["model"]["backbone"]["type"] == "WTResNet"
    assert record["hardware"]["cpu"] and "commit" in record["code"]
    assert record["name"] == SYNTHETIC_CONFIG.stem
    assert record["protocol"].startswith("unnamed-")
    assert record["intervals"]["IoU"][0] < record["scores"]["IoU"] < record["intervals"]["IoU"][1]
    assert sum(record["targets"]["found"]) == frames["detected"]
    assert record["cost"]["parameters"] > 1000 and record["cost"]["gflops"] > 0.1


def test_the_best_checkpoint_rescores_to_its_validation_figure(tiny_config, trained_run):
    record = read_record(evaluate(tiny_config(), trained_run, split="val").record_path)
    assert record["scores"]["IoU"] == record["training"]["selection"]["score"]


@pytest.mark.parametrize("tta", [False, True])
def test_score_gives_the_figures_of_test(
    tiny_config, trained_run, scenes_dir, tmp_path, capsys, tta
):
    folders = dict(out_dir=tmp_path / "out", show_dir=tmp_path / "pictures")
    config = tiny_config({"test_evaluator.threshold": 0.2})
    evaluation = evaluate(config, trained_run, tta=tta, **folders)
    scores = evaluation.scores
    assert read_record(evaluation.record_path)["tta"] is tta
    assert not list(Path(config.work_dir).glob("*.py"))
    assert len(list(folders["show_dir"].glob("*.png"))) == 7
    (masks,) = scenes_dir.glob("scenes-test-*/masks")

    def score(kind):
        capsys.readouterr()
        assert (
            main(["score", str(tmp_path / "out" / kind), str(masks), "--json", "--threshold=0.2"])
            == 0
        )
        printed = json.loads(capsys.readouterr().out)
        return {name: printed[name] for name in scores}

    assert score("probabilities") == scores
    assert score("masks") | {"AUC": 0} == scores | {"AUC": 0}

    entry = tmp_path / "entry.json"
    options = ["--threshold=0.2", f"--record={entry}"]
    assert main(["score", str(tmp_path / "out/probabilities"), str(masks), *options]) == 0
    entered, tested = read_record(entry), read_record(evaluation.record_path)
    for field in ("protocol", "intervals", "Pd_by", "targets", "curves", "fingerprints"):
        assert entered[field] == tested[field]


def test_outputs_never_replace_the_data_set(tiny_config, trained_run, tmp_path):
    write_frames(tmp_path, "ab", mask_ending="_pixels0")
    with pytest.raises(InputError, match="belongs to the data set"):
        evaluate(tiny_config(on_folder(tmp_path)), trained_run, out_dir=tmp_path)


@pytest.mark.parametrize(("seen", "role"), [("train", "training"), ("val", "validation")])
def test_frames_that_a_checkpoint_has_seen_are_refused(
    tiny_config, trained_run, scenes_dir, tmp_path, seen, role
):
    write_frames(tmp_path, "ab")
    for kind in ("images", "masks"):
        (source,) = scenes_dir.glob(f"scenes-{seen}-*/{kind}/{seen}_0001.png")
        shutil.copy(source, tmp_path / kind / "renamed.png")
    with pytest.raises(InputError, match=f"1 of the 3 test frames .* {role} data .*: renamed"):
        evaluate(tiny_config(on_folder(tmp_path)), trained_run)


def test_fine_tuning_remembers_the_earlier_frames(tiny_config, trained_run, scenes_dir, tmp_path):
    other_scenes = {f"{s}_dataloader.dataset.data_root": str(tmp_path) for s in ("train", "val")}
    other_scenes |= {f"{s}_dataloader.dataset.seed": 1 for s in ("train", "val")}
    start = {"load_from": str(last_checkpoint(trained_run))}
    tuned = train(tiny_config(other_scenes | start), resume=True)
    assert last_checkpoint(tuned).name == "iter_6.pth"
    (earlier,) = scenes_dir.glob("scenes-train-*")
    with pytest.raises(InputError, match="24 of the 24"):
        evaluate(tiny_config(on_folder(earlier)), tuned)


def test_sirst_protocols_cannot_be_mixed(data_root, tiny_config):
    options = {"train_cfg.max_iters": 4, "train_cfg.val_interval": 4}
    for split in ("train", "val"):
        options |= on_folder("data/SIRST", split, ann_file=f"idx_427/{split}.txt")
    options |= on_folder("data/SIRST", ann_file="img_idx/test_NUAA-SIRST.txt")
    config = tiny_config(options | {"train_dataloader.batch_size": 1})
    with pytest.raises(InputError, match="172 of the 214 test frames"):
        evaluate(config, train(config))


@pytest.mark.parametrize(
    "options", [{"model.neck.with_hmff": True}, {"model.backbone.in_channels": 3}]
)
def test_a_checkpoint_of_another_model_is_refused(tiny_config, trained_run, options):
    with pytest.raises(InputError, match="trained with another model"):
        evaluate(tiny_config(options), trained_run)


def test_mixed_precision_trains_on_this_device(tiny_config):
    class Watch(Hook):
        def before_train(self, runner):
            runner.model.decode_head.conv_seg.register_forward_hook(
                lambda module, _, output: dtypes.add((module.training, output.dtype))
            )

    dtypes = set()
    train(tiny_config(), amp=True, hooks=[Watch()])
    half = torch.float16 if torch.cuda.is_available() else torch.bfloat16
    assert dtypes == {(True, half), (False, torch.float32)}


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA kernels are not deterministic")
def test_the_seed_decides_the_weights(tiny_config, tmp_path):
    def bias(seed, folder):
        work_dir = train(tiny_config({"randomness.seed": seed}, tmp_path / folder))
        return read_checkpoint(last_checkpoint(work_dir))["state_dict"]["decode_head.conv_seg.bias"]

    assert bias(1, "a") == bias(1, "b") != bias(2, "c")


def test_the_papers_recipe_runs_on_a_users_folder_from_a_short_config(tmp_path, capsys):
    write_frames(tmp_path / "mine", "abcdefghij")
    (tmp_path / "mine/test.txt").write_text("a\nb\n")
    config = tmp_path / "mine.py"
    config.write_text(
        f"_base_ = '{{{{$MMSEG_ISTD_CONFIGS:}}}}/wt_hmff/{PAPER_CONFIG.name}'\n"
        f"frames = dict(dataset=dict(data_root={str(tmp_path / 'mine')!r}))\n"
        "train_dataloader = val_dataloader = test_dataloader = frames\n"
    )
    recipe = load_config(config)
    assert recipe.optim_wrapper.optimizer == dict(type="Adagrad", lr=0.05)
    assert (recipe.train_dataloader.batch_size, recipe.train_cfg.max_epochs) == (4, 400)

    run = str(tmp_path / "run")
    short = ["train_cfg.max_epochs=1", "train_dataloader.dataset.pipeline.4.crop_size=32"]
    assert main(["train", str(config), "--work-dir", run, "--cfg-options", *short]) == 0
    assert main(["test", str(config), run, "--work-dir", run]) == 0
    assert "Result record" in capsys.readouterr().out


def test_demo_scores_and_draws(scenes_dir, tmp_path):
    scores = run_demo(tmp_path, tiny_run_options(scenes_dir)).scores
    assert {"IoU", "nIoU", "Pd", "Fa"} <= set(scores)
    assert len(list(tmp_path.glob("pictures/*.png"))) == 7
