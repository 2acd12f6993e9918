import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from mmengine.hooks import Hook
from mmengine.runner import CheckpointLoader

from mmseg_istd import Detector
from mmseg_istd.apis.testing import evaluate
from mmseg_istd.apis.training import train
from mmseg_istd.cli import main
from mmseg_istd.engine.checkpoints import (
    best_checkpoints,
    last_checkpoint,
    own_meta,
    read_checkpoint,
)
from mmseg_istd.errors import DivergenceError, InputError

EPOCHS = {
    "train_cfg": dict(_delete_=True, type="EpochBasedTrainLoop", max_epochs=2),
    "train_dataloader.sampler.type": "DefaultSampler",
    "train_dataloader.batch_size": 8,
    "default_hooks.checkpoint.by_epoch": True,
    "default_hooks.checkpoint.interval": 1,
}


class Killed(BaseException):
    pass


class Spy(Hook):
    """Record each step's learning rate, and script the validation scores."""

    priority = "VERY_HIGH"

    def __init__(self):
        self.rates = {}

    def before_train_iter(self, runner, **_):
        self.rates[runner.iter] = runner.optim_wrapper.get_lr()["lr"]

    def after_val_epoch(self, runner, metrics):
        metrics["IoU"] = metrics["Fa"] = {2: 10.0, 3: 30.0, 4: 30.0, 6: 20.0}[runner.iter]


def saved(work_dir):
    return sorted(path.name for path in Path(work_dir).glob("*.pth"))


def test_the_best_checkpoint_is_chosen_on_validation(tiny_config):
    work_dir = train(tiny_config({"train_cfg.val_interval": 2}), hooks=[Spy()])
    assert saved(work_dir) == ["best_IoU_iter_4.pth", "iter_4.pth", "iter_6.pth"]
    selection = own_meta(read_checkpoint(work_dir / "best_IoU_iter_4.pth"))["selection"]
    assert selection == {"by": "IoU", "score": 30.0, "iter": 4}


@pytest.mark.parametrize(
    ("options", "moment"),
    [({"train_cfg.val_interval": 2}, moment) for moment in range(8)] + [(EPOCHS, 3)],
)
def test_a_run_killed_at_any_write_resumes_to_the_same_end(
    tiny_config, monkeypatch, options, moment
):
    replace, writes = Path.replace, []

    def replace_until_killed(source, target):
        writes.extend([target] * (target.suffix != ".png"))
        if len(writes) > moment:
            raise Killed
        return replace(source, target)

    config, first, second = tiny_config(options), Spy(), Spy()
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, "replace", replace_until_killed)
        train(config, hooks=[first])
    stored = [read_checkpoint(path) for path in Path(config.work_dir).glob("*.pth")]
    start = max((whole["meta"]["iter"] for whole in stored if "optimizer" in whole), default=0)

    work_dir = train(config, resume=True, hooks=[second])
    assert list(second.rates) == list(range(start, 6))
    assert all(
        first.rates[step] == second.rates[step] for step in first.rates.keys() & second.rates
    )
    final = read_checkpoint(last_checkpoint(work_dir))
    assert all(state["step"] == 6 for state in final["optimizer"]["state"].values())
    assert own_meta(read_checkpoint(best_checkpoints(work_dir)[-1]))["selection"]["score"] == 30


KILL_WHILE_SAVING = """
import os, signal, sys
from mmengine.fileio import LocalBackend
from mmseg_istd.cli import main

put = LocalBackend.put

def put_half(self, content, path):
    is_last = str(path).endswith(".iter_4.pth")
    put(self, content[: len(content) // 2] if is_last else content, path)
    if is_last:
        os.kill(os.getpid(), signal.SIGKILL)

LocalBackend.put = put_half
main(["train", sys.argv[1]])
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_process_killed_halfway_through_a_file_resumes(tiny_config, tmp_path):
    config = tiny_config({"default_hooks.checkpoint.max_keep_ckpts": 1})
    config.dump(tmp_path / "config.py")
    process = subprocess.run([sys.executable, "-c", KILL_WHILE_SAVING, tmp_path / "config.py"])
    assert process.returncode == -signal.SIGKILL

    config.work_dir = str(Path(config.work_dir).rename(tmp_path / "moved"))
    spy = Spy()
    work_dir = train(config, resume=True, hooks=[spy])
    assert list(spy.rates) == [2, 3, 4, 5]
    assert saved(work_dir) == ["best_IoU_iter_3.pth", "iter_6.pth"]


def test_a_new_run_keeps_an_earlier_runs_checkpoints(tiny_config):
    work_dir = train(tiny_config())
    earlier = {name: (work_dir / name).read_bytes() for name in saved(work_dir)}
    train(tiny_config())
    assert {path.name: path.read_bytes() for path in work_dir.glob("before_*/*.pth")} == earlier


@pytest.mark.parametrize(
    ("step", "message"), [(2, "loss is nan at iteration 4"), (3, "weights are not finite")]
)
def test_divergence_stops_the_run_and_spoils_no_checkpoint(tiny_config, step, message):
    class Poison(Hook):
        def after_train_iter(self, runner, **_):
            if runner.iter == step:
                runner.model.decode_head.conv_seg.bias.data.fill_(torch.nan)

    config = tiny_config({"train_cfg.val_interval": 6})
    with pytest.raises(DivergenceError, match=message):
        train(config, hooks=[Poison()])
    assert saved(config.work_dir) == ["iter_2.pth"]


def test_checkpoints_load_without_unpickling(trained_run):
    for path in trained_run.glob("*.pth"):
        assert not torch.serialization.get_unsafe_globals_in_checkpoint(path)
        assert own_meta(torch.load(path, weights_only=True))["version"] == 1


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("door", ["load_from", "resume", "init_cfg", "test", "detect"])
def test_no_command_unpickles_objects(tiny_config, tmp_path, door):
    path, loaders = tmp_path / "pickled.pth", dict(CheckpointLoader._schemes)
    torch.save({"state_dict": {}, "meta": MakesFolder(tmp_path / "ran")}, path)
    pretrained = dict(type="Pretrained", checkpoint=str(path))
    doors = {
        "load_from": lambda: train(tiny_config({"load_from": str(path)})),
        "resume": lambda: train(tiny_config(), resume=path),
        "init_cfg": lambda: train(tiny_config({"model.backbone.init_cfg": pretrained})),
        "test": lambda: evaluate(tiny_config(), path),
        "detect": lambda: Detector(path),
    }
    with pytest.raises(InputError, match="pickled objects"):
        doors[door]()
    assert not (tmp_path / "ran").exists()
    assert loaders == CheckpointLoader._schemes


def test_a_checkpoint_cannot_choose_what_the_detector_calls(trained_run, tmp_path):
    checkpoint = read_checkpoint(last_checkpoint(trained_run))
    own_meta(checkpoint)["model"]["neck"] = dict(type="os.makedirs", name=str(tmp_path / "ran"))
    torch.save(checkpoint, tmp_path / "edited.pth")
    with pytest.raises(InputError, match="registered parts"):
        Detector(tmp_path / "edited.pth")
    assert not (tmp_path / "ran").exists()


def test_damaged_and_newer_checkpoints_are_named(trained_run, tmp_path):
    source = last_checkpoint(trained_run)
    for length in (0, 10, 5000):
        (tmp_path / "cut.pth").write_bytes(source.read_bytes()[:length])
        with pytest.raises(InputError, match=r"cut\.pth is damaged"):
            read_checkpoint(tmp_path / "cut.pth")
    torch.save({"meta": {"mmseg_istd": {"version": 99}}}, tmp_path / "newer.pth")
    with pytest.raises(InputError, match="upgrade"):
        read_checkpoint(tmp_path / "newer.pth")


def test_less_is_better_for_fa_and_renamed_copies_are_kept(tiny_config, tmp_path):
    (tmp_path / "run").mkdir()
    copies = ["best_Fa_iter_3_keep.pth", "best_model_2027-01-02.pth", "iter_1_keep.pth"]
    for name in copies:
        (tmp_path / "run" / name).touch()
    work_dir = train(tiny_config({"default_hooks.checkpoint.save_best": "Fa"}), hooks=[Spy()])
    assert set(saved(work_dir)) == {*copies, "best_Fa_iter_6.pth", "iter_4.pth", "iter_6.pth"}


def test_a_fine_tuning_command_resumes_its_own_run(tiny_config, trained_run, tmp_path, capsys):
    config = tiny_config()
    config.dump(tmp_path / "config.py")
    base = f"load_from={last_checkpoint(trained_run)}"
    command = ["train", str(tmp_path / "config.py"), "--cfg-options", base]
    assert main([*command, "--resume"]) == 1
    assert "nothing to resume" in capsys.readouterr().err

    assert main(command) == 0
    Path(config.work_dir, "iter_6.pth").unlink()
    assert main([*command, "--resume"]) == 0
    assert last_checkpoint(config.work_dir).name == "iter_6.pth"


def test_what_cannot_be_resumed_is_refused(tiny_config, trained_run):
    with pytest.raises(InputError, match="no optimiser state"):
        train(tiny_config(), resume=best_checkpoints(trained_run)[-1])
    with pytest.raises(InputError, match="another model"):
        train(tiny_config({"model.neck.with_hmff": True}), resume=last_checkpoint(trained_run))
