"""The whole job, from training to pictures, with no data to download."""

from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from rich.progress import Progress

from mmseg_istd.apis.config import load_config
from mmseg_istd.apis.testing import Evaluation, evaluate
from mmseg_istd.apis.training import train
from mmseg_istd.io.files import PathLike, configs_dir


def run_demo(out_dir: PathLike, options: dict[str, Any] | None = None) -> Evaluation:
    """Train and test the synthetic config, with everything that it writes under ``out_dir``."""
    (path,) = configs_dir().glob("wt_hmff/wt-hmff_lite_*_synthetic.py")
    scenes = str(Path(out_dir, "scenes").absolute())
    roots = {f"{split}_dataloader.dataset.data_root": scenes for split in ("train", "val", "test")}
    settings = {**roots, "log_level": "ERROR", **(options or {})}
    config = load_config(path, settings, work_dir=out_dir)
    with Progress(transient=True) as progress:
        train(config, hooks=[_ProgressHook(progress)])
    return evaluate(config, out_dir, show_dir=Path(out_dir, "pictures"))


class _ProgressHook(Hook):
    def __init__(self, progress: Progress) -> None:
        self._progress, self._task = progress, progress.add_task("Training", total=None)

    def after_train_iter(self, runner: Runner, **_: Any) -> None:
        self._progress.update(self._task, completed=runner.iter + 1, total=runner.max_iters)

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float]) -> None:
        step = f"{runner.iter} of {runner.max_iters}"
        self._progress.print(f"Step {step}: validation IoU {metrics['IoU']:.1f}")
