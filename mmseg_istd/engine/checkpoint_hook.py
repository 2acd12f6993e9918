"""Checkpoints that a killed run can always resume from, and that load without unpickling."""

import math
import os
import time
from pathlib import Path
from typing import Any

from mmengine.dist import is_main_process, master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from mmseg_istd.engine.checkpoints import (
    CHECKPOINT_VERSION,
    META_KEY,
    best_checkpoints,
    load_weights,
    own_meta,
    periodic_checkpoints,
    read_checkpoint,
    step_of,
)
from mmseg_istd.engine.finite_loss_hook import require_finite_weights
from mmseg_istd.engine.provenance import describe_code, describe_data, describe_hardware
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import atomic_path
from mmseg_istd.io.records import to_plain

# MMEngine's own tools resume from the path in this file.
_LAST_POINTER = "last_checkpoint"
_LESS_IS_BETTER = ("Fa", "FPR", "MSE", "RMSE", "loss")
_SCHEDULE_KEYS = ("optim_wrapper", "param_scheduler", "train_cfg")


@HOOKS.register_module()
class SafeCheckpointHook(Hook):
    """Save periodic and best checkpoints under MMEngine's names, in place of ``CheckpointHook``.

    A file appears only once it is whole, and the one it supersedes goes only after that. A
    periodic checkpoint is written after its step's validation, so resuming never skips one. A new
    run moves the checkpoints that it finds in its work directory to a subfolder.

    Args:
        interval: Steps between periodic checkpoints. The last step is always saved.
        by_epoch: Whether a step is an epoch or an iteration.
        max_keep_ckpts: Periodic checkpoints to keep; -1 keeps all.
        save_best: The validation figure that picks the best checkpoint.
        rule: Whether ``'greater'`` or ``'less'`` is better; by default the figure's name tells.
    """

    priority = "VERY_LOW"

    def __init__(
        self,
        interval: int = 1,
        by_epoch: bool = True,
        max_keep_ckpts: int = 2,
        save_best: str | None = None,
        rule: str | None = None,
    ) -> None:
        rule = rule or ("less" if (save_best or "").endswith(_LESS_IS_BETTER) else "greater")
        if rule not in ("greater", "less"):
            raise InputError(f"rule must be 'greater' or 'less', got {rule!r}")
        self.interval, self.by_epoch, self.max_keep_ckpts = interval, by_epoch, max_keep_ckpts
        self.save_best = save_best
        self._sign = 1 if rule == "greater" else -1
        self._unit = "epoch" if by_epoch else "iter"
        self._best = -math.inf
        self._inherited: dict[str, Any] = {}

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        self._inherited = own_meta(checkpoint)
        if not runner.cfg.get("resume"):
            return
        if "optimizer" not in checkpoint:
            raise InputError(
                f"{runner.cfg.load_from} has no optimiser state to resume; to start a new run from "
                "its weights, leave out --resume"
            )
        load_weights(runner.model, checkpoint, runner.cfg.load_from)
        schedule = self._schedule(runner)
        if self._inherited.get("schedule", schedule) != schedule:
            runner.logger.warning(
                "The schedule's settings have changed, but resuming restores the checkpoint's "
                "learning rates. For new ones, start a new run with load_from."
            )

    def before_train(self, runner: Runner) -> None:
        self._work_dir = Path(runner.work_dir)
        self._saved_step = self._step(runner)
        is_resumed = runner.iter > 0
        self._start = time.monotonic() - (self._inherited.get("seconds", 0) if is_resumed else 0)
        data = describe_data(runner.train_dataloader.dataset, "training")
        if runner.val_loop is not None:
            data += describe_data(runner.val_dataloader.dataset, "validation")
        # Weights remember what they were trained on before this run.
        self._data = data + [seen for seen in self._inherited.get("data", []) if seen not in data]
        self._code = describe_code()
        _warn_of_overlap(runner, data)
        if not is_main_process():
            return
        for partial in self._work_dir.glob(".[0-9]*.*.pth"):
            partial.unlink()
        if not is_resumed:
            self._move_earlier_run_aside(runner)
        elif best := best_checkpoints(self._work_dir):
            selection = own_meta(read_checkpoint(best[-1])).get("selection", {})
            if self.save_best and selection.get("by") == self.save_best:
                self._best = self._sign * selection["score"]

    def before_train_epoch(self, runner: Runner) -> None:
        if self.by_epoch:
            self._save_if_due(runner)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if not self.by_epoch:
            self._save_if_due(runner)

    def after_train(self, runner: Runner) -> None:
        self._save_periodic(runner)

    @master_only
    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        if self.save_best is None or not hasattr(self, "_work_dir"):
            return
        if self.save_best not in metrics:
            self._save_periodic(runner)
            raise InputError(f"save_best is {self.save_best!r} but validation gives {[*metrics]}")
        score = float(metrics[self.save_best])
        if self._sign * score > self._best:
            self._best = self._sign * score
            name = f"best_{self.save_best}_{self._unit}_{self._step(runner)}.pth".replace("/", "_")
            path = self._save(runner, name, {"by": self.save_best, "score": score}, resumable=False)
            for superseded in set(best_checkpoints(self._work_dir)) - {path}:
                superseded.unlink()

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        require_finite_weights(runner)
        # The log's history is pickled objects, and the log files hold it anyway.
        checkpoint["message_hub"] = dict(log_scalars={}, runtime_info={}, resumed_keys={})
        checkpoint["meta"] = to_plain(checkpoint["meta"])

    def _schedule(self, runner: Runner) -> dict[str, Any]:
        return to_plain({key: runner.cfg.get(key) for key in _SCHEDULE_KEYS})

    def _step(self, runner: Runner) -> int:
        return runner.epoch if self.by_epoch else runner.iter

    def _save_if_due(self, runner: Runner) -> None:
        if self.interval > 0 and self._step(runner) % self.interval == 0:
            self._save_periodic(runner)

    @master_only
    def _save_periodic(self, runner: Runner) -> None:
        step = self._step(runner)
        if step == self._saved_step:
            return
        self._saved_step = step
        path = self._save(runner, f"{self._unit}_{step}.pth", {"by": "step"}, resumable=True)
        with atomic_path(self._work_dir / _LAST_POINTER) as pointer:
            pointer.write_text(str(path), encoding="utf-8")
        if self.max_keep_ckpts > 0:
            so_far = [
                file for file in periodic_checkpoints(self._work_dir) if step_of(file) <= step
            ]
            for superseded in so_far[: -self.max_keep_ckpts]:
                superseded.unlink()

    def _save(self, runner: Runner, name: str, selection: dict, *, resumable: bool) -> Path:
        own = {
            "version": CHECKPOINT_VERSION,
            "model": runner.cfg.get("model"),
            "test_pipeline": runner.cfg.get("test_pipeline"),
            "schedule": self._schedule(runner),
            "data": self._data,
            "selection": {**selection, self._unit: self._step(runner)},
            "seconds": round(time.monotonic() - self._start),
            "code": self._code,
            "hardware": describe_hardware(),
        }
        path = self._work_dir / name
        with atomic_path(path) as partial:
            runner.save_checkpoint(
                str(partial.parent),
                partial.name,
                save_optimizer=resumable,
                save_param_scheduler=resumable and runner.param_schedulers is not None,
                meta={"epoch": runner.epoch, "iter": runner.iter, META_KEY: own},
            )
            with partial.open("rb+") as file:
                os.fsync(file.fileno())
        runner.logger.info(f"Saved {path}")
        return path

    def _move_earlier_run_aside(self, runner: Runner) -> None:
        pointer = self._work_dir.glob(_LAST_POINTER)
        if earlier := [
            *periodic_checkpoints(self._work_dir),
            *best_checkpoints(self._work_dir),
            *pointer,
        ]:
            folder = self._work_dir / f"before_{runner.timestamp}"
            folder.mkdir(exist_ok=True)
            for file in earlier:
                file.rename(folder / file.name)
            runner.logger.warning(f"Moved an earlier run's checkpoints to {folder}")


def _warn_of_overlap(runner: Runner, data: list[dict[str, Any]]) -> None:
    training, validation = (
        {mark for part in data if part["role"] == role for mark in part.get("samples", {}).values()}
        for role in ("training", "validation")
    )
    if shared := training & validation:
        runner.logger.warning(
            f"{len(shared)} of the {len(validation)} validation samples are also trained on, so "
            "validation scores are inflated and favour an overfitted checkpoint."
        )
