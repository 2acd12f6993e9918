"""A data set of generated scenes, which needs no download."""

from pathlib import Path
from typing import Any

from mmseg.registry import DATASETS

from mmseg_istd.datasets.istd import ISTDDataset
from mmseg_istd.datasets.scenes import generate_scene
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PathLike, resolve_data_path
from mmseg_istd.io.images import write_image, write_mask

_SPLITS = ("train", "val", "test")


@DATASETS.register_module()
class SyntheticISTDDataset(ISTDDataset):
    """Scenes from :func:`generate_scene`, written as 16-bit PNG files on first use.

    Args:
        data_root: Where to write. Each combination of the other arguments gets its own subfolder.
        split: ``'train'``, ``'val'`` or ``'test'``; no two share a scene.
        num_frames: Number of scenes.
        size: Their height and width.
        seed: Seed of the whole set.
        **kwargs: Other arguments of :class:`ISTDDataset`.
    """

    def __init__(
        self,
        data_root: PathLike,
        split: str = "train",
        *,
        num_frames: int = 64,
        size: tuple[int, int] = (128, 128),
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        if split not in _SPLITS:
            raise InputError(f"split must be one of {_SPLITS}, got {split!r}")
        folder = f"scenes-{split}-{num_frames}x{size[0]}x{size[1]}-seed{seed}"
        root = resolve_data_path(Path(data_root, folder))
        for index in range(num_frames):
            image, mask = (root / kind / f"{split}_{index:04}.png" for kind in ("images", "masks"))
            if not (image.is_file() and mask.is_file()):
                scene = generate_scene((seed, _SPLITS.index(split), index), size)
                write_image(image, scene.frame)
                write_mask(mask, scene.mask)
        super().__init__(root, split=None, **kwargs)
