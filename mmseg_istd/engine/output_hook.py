"""Saving a test run's predictions and pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS
from mmseg.structures import SegDataSample

from mmseg_istd.datasets.transforms.resizing import resize_frame
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.istd_metric import ISTDMetric, target_probability
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.images import read_image, write_array, write_image, write_mask
from mmseg_istd.visualization.overlay import draw_overlay


@HOOKS.register_module()
class ISTDOutputHook(Hook):
    """Write files for each tested frame, under its name, cut at the metric's threshold.

    Args:
        out_dir: Gets ``masks/<name>.png`` and ``probabilities/<name>.npy``.
        show_dir: Gets ``<name>.png``, with targets ringed and magnified.
    """

    def __init__(self, out_dir: PathLike | None = None, show_dir: PathLike | None = None) -> None:
        self.out_dir, self.show_dir = out_dir, show_dir

    def before_test(self, runner: Runner) -> None:
        self._names: dict[str, str] = {}
        if self.out_dir is None and self.show_dir is None:
            return
        metrics = runner.test_evaluator.metrics
        self._threshold = next((m.threshold for m in metrics if isinstance(m, ISTDMetric)), 0.5)
        dataset = runner.test_dataloader.dataset
        infos = [dataset.get_data_info(index) for index in range(len(dataset))]
        self._names = {i["img_path"]: i.get("name", Path(i["img_path"]).stem) for i in infos}
        if len(set(self._names.values())) < len(self._names):
            raise InputError("two test frames have one name; test their data sets one at a time")
        inputs = {
            Path(i[key]).parent.resolve() for i in infos for key in ("img_path", "seg_map_path")
        }
        for name in self._names.values():
            for path in self._paths(name).values():
                if path.parent.resolve() in inputs:
                    raise InputError(
                        f"{path.parent} belongs to the data set; choose another folder"
                    )

    def after_test_iter(
        self,
        runner: Runner,
        batch_idx: int,
        data_batch: Any = None,
        outputs: Sequence[SegDataSample] = (),
    ) -> None:
        for sample in outputs if self._names else ():
            paths = self._paths(self._names[sample.img_path])
            probability = target_probability(sample.seg_logits.data)
            mask = probability > self._threshold
            if self.out_dir is not None:
                write_mask(paths["mask"], mask)
                write_array(paths["probability"], probability)
            if self.show_dir is not None:
                truth = sample.gt_sem_seg.data[0].cpu().numpy() == 1
                frame = resize_frame(read_image(sample.img_path), mask.shape)
                write_image(paths["picture"], draw_overlay(frame, mask, truth))

    def _paths(self, name: str) -> dict[str, Path]:
        paths = {}
        if self.out_dir is not None:
            paths["mask"] = Path(self.out_dir, "masks", f"{name}.png")
            paths["probability"] = Path(self.out_dir, "probabilities", f"{name}.npy")
        if self.show_dir is not None:
            paths["picture"] = Path(self.show_dir, f"{name}.png")
        return paths
