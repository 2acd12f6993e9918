"""Two gloo processes on the CPU, against one."""

import subprocess
import sys

import pytest
import torch
from mmseg.registry import DATASETS

from mmseg_istd.apis.testing import evaluate
from mmseg_istd.cli import main
from mmseg_istd.engine.checkpoints import last_checkpoint, own_meta, read_checkpoint
from mmseg_istd.io.records import read_record
from tests.helpers import REPOSITORY, SYNTHETIC_CONFIG
from tests.plugin.needs import HAS_OPS
from tests.plugin.processes import TIMEOUT, dumped, environment, free_port, run
from tests.scene_helpers import scene_config

TRAIN, TEST = (REPOSITORY / f"tools/dist_{name}.sh" for name in ("train", "test"))
NO_GPU = dict(CUDA_VISIBLE_DEVICES="")

NAN_ON_THE_SECOND_PROCESS = """
from mmengine.hooks import Hook
from mmengine.registry import HOOKS

@HOOKS.register_module()
class SpoilLoss(Hook):
    priority = "HIGHEST"

    def after_train_iter(self, runner, batch_idx, data_batch, outputs):
        if (runner.rank, runner.iter) == (1, 2):
            outputs["loss"] = outputs["loss"] * float("nan")
"""


def record_of_two_processes(config, checkpoint, folder, *options):
    record = folder / "two.json"
    arguments = dumped(config, folder), checkpoint, 2, "--record", record, *options
    assert run(TEST, *arguments, cwd=folder, **NO_GPU).count("Result record") == 1
    record = read_record(record)
    assert record["hardware"]["processes"] == 2
    assert record["split"][0]["samples"] % 2 == 1
    return record


@pytest.fixture
def one_thread():
    """Sums are ordered by thread, so only equal thread counts give equal bits."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def one_cpu_process(one_thread, monkeypatch):
    monkeypatch.setattr("mmengine.runner.runner.get_device", lambda: "cpu")
    return lambda *arguments, **options: read_record(evaluate(*arguments, **options).record_path)


@pytest.mark.slow
def test_the_detector_trains_resumes_and_scores(
    tiny_config, trained_run, tmp_path, one_cpu_process
):
    # From the second step on, DDP raises an error for any parameter that the loss does not use.
    config = tiny_config({"load_from": str(last_checkpoint(trained_run))})
    assert not config.get("find_unused_parameters")
    run(TRAIN, dumped(config, tmp_path), 2, cwd=tmp_path, **NO_GPU)
    validation = one_cpu_process(config, config.work_dir, split="val")
    assert validation["training"]["hardware"]["processes"] == 2
    assert validation["training"]["selection"]["score"] == validation["scores"]["IoU"] > 0
    assert read_checkpoint(last_checkpoint(config.work_dir))["false_alarms"].shape[0] == 24

    longer = "--resume", "--cfg-options", "train_cfg.max_iters=8"
    run(TRAIN, dumped(config, tmp_path), 2, *longer, cwd=tmp_path, **NO_GPU)
    assert last_checkpoint(config.work_dir).name == "iter_8.pth"
    assert not list(tmp_path.glob("run/before_*"))

    two = record_of_two_processes(config, config.work_dir, tmp_path, "--out", "found")
    one = one_cpu_process(config, config.work_dir)
    assert all(two[key] == one[key] for key in ("scores", "curves", "frames", "names"))
    assert len(list(tmp_path.glob("found/masks/*"))) == 7


@pytest.mark.slow
def test_the_classifier_trains_and_scores(tmp_path, one_cpu_process):
    encoder = dict(size=3, channels=4, dcn=dict(type="DCNv2") if HAS_OPS else None)
    options = {"model.branch.patch_encoder": encoder, "model.joint_branch": True}
    config = scene_config(tmp_path / "run", 20, **options)
    pixels = config.test_dataloader.dataset
    while len(DATASETS.build(pixels)) % 2 == 0:
        pixels.split.gap += 1
    run(TRAIN, dumped(config, tmp_path), 2, cwd=tmp_path, **NO_GPU)
    checkpoint = last_checkpoint(config.work_dir)
    assert own_meta(read_checkpoint(checkpoint))["hardware"]["processes"] == 2

    two = record_of_two_processes(config, checkpoint, tmp_path)
    one = one_cpu_process(config, checkpoint)
    assert two["confusion"] == one["confusion"]
    # Pixels are batched, and a matrix product's last bit depends on the batch's size.
    assert two["scores"] == pytest.approx(one["scores"], rel=1e-6)


@pytest.mark.slow
def test_slurm_tasks_stop_together_when_one_diverges(tiny_config, tmp_path):
    (tmp_path / "spoil.py").write_text(NAN_ON_THE_SECOND_PROCESS)
    config = tiny_config({"custom_hooks": [dict(type="SpoilLoss")]})
    config.custom_imports.imports.append("spoil")
    command = [sys.executable, "-m", "mmseg_istd", "train", dumped(config, tmp_path)]
    job = dict(NO_GPU, SLURM_NTASKS="2", SLURM_NODELIST="localhost", MASTER_PORT=free_port())
    tasks = [
        subprocess.Popen(
            [*command, "--launcher", "slurm"],
            cwd=tmp_path,
            env=environment(**job, SLURM_PROCID=rank, SLURM_LOCALID=rank),
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]
    try:
        errors = [task.communicate(timeout=TIMEOUT)[1] for task in tasks]
    finally:
        for task in tasks:
            task.kill()
    assert all("error: the loss is nan at iteration 3" in error for error in errors), errors
    assert [task.returncode for task in tasks] == [1, 1]
    assert last_checkpoint(config.work_dir).name == "iter_2.pth"


@pytest.mark.parametrize("script", [TRAIN, TEST], ids=lambda script: script.name)
def test_a_script_without_a_process_count_prints_its_usage(script):
    done = subprocess.run([script, "config.py", "--amp"], capture_output=True, text=True)
    assert done.returncode == 2 and "PROCESSES" in done.stderr


def test_the_launcher_without_torchrun_names_the_scripts(capsys):
    assert main(["train", str(SYNTHETIC_CONFIG), "--launcher", "pytorch"]) == 1
    assert "dist_train.sh" in capsys.readouterr().err
