"""Saving a test run's predictions and pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS
from mmseg.structures import SegDataSample

from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.istd_metric import target_probability
from mmseg_istd.io.files import PathLike, atomic_path
from mmseg_istd.io.images import read_image, write_image, write_mask
from mmseg_istd.visualization.overlay import draw_overlay


@HOOKS.register_module()
class ISTDOutputHook(Hook):
    """Write files for each tested frame, under the frame's name.

    Args:
        out_dir: Gets ``masks/<name>.png`` and ``probabilities/<name>.npy``.
        show_dir: Gets ``<name>.png``, with targets ringed and magnified.
        threshold: A pixel is a target above this probability.
    """

    def __init__(
        self,
        out_dir: PathLike | None = None,
        show_dir: PathLike | None = None,
        threshold: float = 0.5,
    ) -> None:
        self.out_dir, self.show_dir, self.threshold = out_dir, show_dir, threshold

    def before_test(self, runner: Runner) -> None:
        dataset = runner.test_dataloader.dataset
        infos = [dataset.get_data_info(index) for index in range(len(dataset))]
        self._names = {i["img_path"]: i.get("name", Path(i["img_path"]).stem) for i in infos}
        if len(set(self._names.values())) < len(self._names):
            raise InputError("two test frames have one name; test their data sets one at a time")
        inputs = {Path(i[key]).resolve() for i in infos for key in ("img_path", "seg_map_path")}
        for name in self._names.values():
            for path in self._paths(name).values():
                if path.resolve() in inputs:
                    raise InputError(f"{path} belongs to the data set; choose another folder")

    def after_test_iter(
        self,
        runner: Runner,
        batch_idx: int,
        data_batch: Any = None,
        outputs: Sequence[SegDataSample] = (),
    ) -> None:
        for sample in outputs:
            paths = self._paths(self._names[sample.img_path])
            probability = target_probability(sample.seg_logits.data)
            mask = probability > self.threshold
            if self.out_dir is not None:
                write_mask(paths["mask"], mask)
                with atomic_path(paths["probability"]) as partial:
                    np.save(partial, probability)
            if self.show_dir is not None:
                truth = sample.gt_sem_seg.data[0].cpu().numpy() == 1
                write_image(
                    paths["picture"], draw_overlay(read_image(sample.img_path), mask, truth)
                )

    def _paths(self, name: str) -> dict[str, Path]:
        paths = {}
        if self.out_dir is not None:
            paths["mask"] = Path(self.out_dir, "masks", f"{name}.png")
            paths["probability"] = Path(self.out_dir, "probabilities", f"{name}.npy")
        if self.show_dir is not None:
            paths["picture"] = Path(self.show_dir, f"{name}.png")
        return paths
