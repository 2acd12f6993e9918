"""Infrared frames with target masks, from any folder."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from mmcv.transforms import LoadImageFromFile
from mmengine.dataset import Compose
from mmengine.logging import print_log
from mmseg.datasets import BaseSegDataset, LoadAnnotations
from mmseg.registry import DATASETS

from mmseg_istd.datasets.transforms import BinarizeMask, NormalizeFrame, ResizeFrame
from mmseg_istd.errors import InputError, ISTDError, MissingInputError
from mmseg_istd.io.files import DATA_ROOT_VARIABLE, PathLike, resolve_data_path
from mmseg_istd.io.folders import NamedFiles, summarize
from mmseg_istd.io.images import fingerprint, read_image, read_mask
from mmseg_istd.io.splits import Split, find_folders, find_split, read_split_list

_DOWNLOADS = {
    "SIRST": "https://github.com/YimianDai/sirst",
    "IRSTD-1k": "https://github.com/RuiZhang97/ISNet",
    "NUDT-SIRST": "https://github.com/YeRen123455/Infrared-Small-Target-Detection",
}
_FALSE_ALARM_SLOTS = 4
_REPEATABLE = (LoadImageFromFile, LoadAnnotations, BinarizeMask, ResizeFrame, NormalizeFrame)


@DATASETS.register_module()
class ISTDDataset(BaseSegDataset):
    """Frames and masks paired by file name. ``docs/data.md`` lists the layouts that it finds.

    Every frame and mask is read once when the data set is built, so that a bad file is named
    before training starts.

    The shipped configs read these sets, which are their authors' to distribute. Please cite them:

    - SIRST: Dai et al., WACV 2021; no licence stated.
    - IRSTD-1k: Zhang et al., CVPR 2022; MIT.
    - NUDT-SIRST: Li et al., IEEE TIP 2022; MIT.

    Args:
        data_root: The data set's folder. A leading ``data/`` means ``$MMSEG_ISTD_DATA`` if set.
        split: ``'train'``, ``'val'``, ``'trainval'``, ``'test'``, or ``None`` for every frame.
        val_every: Without a validation split, hold out one training frame in this many.
        ann_file: A split list to use in place of ``split``, relative to ``data_root``.
        data_prefix: ``img_path`` and ``seg_map_path`` folders, where they have other names.
        img_suffix: What follows a frame's name in its file name; by default any image suffix.
        seg_map_suffix: The same for masks, such as ``'_mask.png'``.
        cache_mb: Memory for decoded, normalised frames, in each loader process. Test sets are read
            once, so their configs set it to 0.
        **kwargs: Other arguments of MMSeg's ``BaseSegDataset``.

    Attributes:
        loads_normalized: Whether ``load_frame`` includes ``NormalizeFrame``.
        is_enabled: A switch for each later transform, by type, which loader processes share.
        false_alarms: ``(frames, slots, 2)`` rows and columns, -1 where unused, which
            ``FalseAlarmMiningHook`` fills for ``RandomTargetCrop``.
    """

    METAINFO: ClassVar[dict] = dict(
        classes=("background", "target"), palette=[[0, 0, 0], [255, 255, 255]]
    )

    def __init__(
        self,
        data_root: PathLike,
        split: str | None = None,
        *,
        val_every: int = 5,
        ann_file: str = "",
        data_prefix: dict[str, str] | None = None,
        img_suffix: str = "",
        seg_map_suffix: str = "",
        cache_mb: float = 2048,
        lazy_init: bool = False,
        **kwargs: Any,
    ) -> None:
        if kwargs.get("reduce_zero_label"):
            raise InputError("reduce_zero_label would drop the background; leave it False")
        self.split, self.val_every = split, val_every
        self._cache: dict[str, dict] = {}
        self._cache_room = cache_mb * 2**20
        root = resolve_data_path(data_root)
        super().__init__(
            data_root=str(root),
            ann_file=ann_file,
            data_prefix=data_prefix or {},
            img_suffix=img_suffix,
            seg_map_suffix=seg_map_suffix,
            lazy_init=True,
            **kwargs,
        )
        steps = self.pipeline.transforms
        _require_binarized_masks(steps)
        repeatable = list(takewhile(lambda step: type(step) in _REPEATABLE, steps))
        self._load, self._augment = Compose(repeatable), steps[len(repeatable) :]
        self.is_enabled = {
            type(step).__name__: torch.tensor(True).share_memory_() for step in self._augment
        }
        self.loads_normalized = any(isinstance(step, NormalizeFrame) for step in repeatable)
        if not lazy_init:
            self.full_init()

    def full_init(self) -> None:
        if not self._fully_initialized:
            super().full_init()
            # Shared, so that loader processes see each update.
            self.false_alarms = torch.full((len(self), _FALSE_ALARM_SLOTS, 2), -1).share_memory_()

    def load_data_list(self) -> list[dict]:
        root = Path(self.data_root)
        image_folder, mask_folder = self._folders(root)
        images = NamedFiles(image_folder, ending=self.img_suffix)
        masks = NamedFiles(mask_folder, ending=self.seg_map_suffix)
        if self.ann_file:
            split = Split(read_split_list(self.ann_file, images), Path(self.ann_file).name)
        elif self.split is None:
            split = Split(images.names, "all frames")
        else:
            split = find_split(root, images, self.split, self.val_every)
        if not split.names:
            raise InputError(f"{images.folder} has no frames in its split ({split.source})")
        self.source = split.source
        print_log(f"{root}: {len(split.names)} frames from {split.source}", logger="current")

        data_list: list[dict] = []
        problems = []
        pairs = images.find(split.names, "image"), masks.find(split.names, "mask")
        for name, image_path, mask_path in zip(split.names, *pairs, strict=True):
            try:
                frame = read_image(image_path)
                read_mask(mask_path, frame.shape)
            except ISTDError as error:
                problems.append(str(error))
                continue
            data_list.append(
                dict(
                    name=name,
                    fingerprint=fingerprint(frame),
                    img_path=str(image_path),
                    seg_map_path=str(mask_path),
                    label_map=None,
                    reduce_zero_label=False,
                    seg_fields=[],
                )
            )
        if problems:
            raise InputError(summarize(problems, "\n"))
        return data_list

    def prepare_data(self, idx: int) -> Any:
        points = self.false_alarms.numpy()[idx]
        steps = [step for step in self._augment if self.is_enabled[type(step).__name__]]
        return Compose(steps)({**self.load_frame(idx), "false_alarms": points[points[:, 0] >= 0]})

    def load_frame(self, idx: int) -> dict:
        """Run the pipeline's loading and normalising steps, from the cache where possible."""
        info = self.get_data_info(idx)
        loaded = self._cache.get(info["img_path"])
        if loaded is None:
            loaded = self._load(info)
            size = sum(getattr(value, "nbytes", 0) for value in loaded.values())
            if size > self._cache_room:
                return loaded
            self._cache[info["img_path"]] = loaded
            self._cache_room -= size
        # Later steps may write in place.
        return {k: v.copy() if isinstance(v, np.ndarray | list) else v for k, v in loaded.items()}

    def describe(self) -> dict[str, Any]:
        """Say which frames these are, for checkpoints and result records."""
        infos = [self.get_data_info(index) for index in range(len(self))]
        return {
            "dataset": Path(self.data_root).name,
            "source": self.source,
            "samples": {info["name"]: info["fingerprint"] for info in infos},
        }

    def _folders(self, root: Path) -> tuple[PathLike, PathLike]:
        if not root.is_dir():
            source = _DOWNLOADS.get(root.name)
            remedy = f"Download it from {source}" if source else "Put images/ and masks/"
            raise MissingInputError(
                f"no data set at {root}. {remedy} into that folder, or set {DATA_ROOT_VARIABLE} to "
                "the folder that holds your data sets; see docs/data.md"
            )
        if not self.data_prefix:
            return find_folders(root)
        if not {"img_path", "seg_map_path"} <= set(self.data_prefix):
            raise InputError("data_prefix needs both img_path and seg_map_path")
        return self.data_prefix["img_path"], self.data_prefix["seg_map_path"]


def _require_binarized_masks(steps: Sequence[Any]) -> None:
    for step, following in zip(steps, [*steps[1:], None], strict=False):
        if isinstance(step, LoadAnnotations) and not isinstance(following, BinarizeMask):
            raise InputError(
                "put dict(type='BinarizeMask') straight after LoadAnnotations: MMSeg would ignore "
                "every target pixel, whose value is 255"
            )
