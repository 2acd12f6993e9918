"""Where each frame's masks and pictures go, so that none replaces another, an input or a label."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.apis.detector import Detection
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.folders import NamedFiles, list_files
from mmseg_istd.io.frames import FRAME_SUFFIXES, SEQUENCE_SUFFIXES
from mmseg_istd.io.images import read_mask, write_array, write_image, write_mask
from mmseg_istd.io.target_tables import CSV_NAME
from mmseg_istd.visualization.overlay import draw_overlay
from mmseg_istd.visualization.surface import draw_surfaces

_FOLDERS = ("masks", "overlays", "probabilities", "surfaces")


class FrameOutputs:
    """The folders of ``mmseg-istd detect``. Masks are always written.

    Args:
        out_dir: The folder that holds them.
        overlays: Draw each frame with its targets ringed and magnified.
        probabilities: Save each probability map.
        surfaces: Draw each frame and its response as 3-D surfaces.
        truth_dir: Masks, named as the outputs are, by which overlays are coloured.
    """

    def __init__(
        self,
        out_dir: PathLike,
        *,
        overlays: bool = True,
        probabilities: bool = False,
        surfaces: bool = False,
        truth_dir: PathLike | None = None,
    ) -> None:
        self.out_dir = Path(out_dir)
        self.overlays, self.probabilities, self.surfaces = overlays, probabilities, surfaces
        self._folders = [(self.out_dir / folder).resolve() for folder in _FOLDERS]
        if truth_dir is not None:
            self._refuse_output(Path(truth_dir))
        self._truths = None if truth_dir is None else NamedFiles(truth_dir)
        # Beside images/, masks are labels even if detect drafted them, and may have been corrected.
        if (self.out_dir / "images").is_dir() and any(self._folders[0].glob("*")):
            raise InputError(f"{self.out_dir} is a data set with labels; choose another --out")
        if not (self.out_dir / CSV_NAME).exists():
            for folder in self._folders:
                if any(folder.glob("*")):
                    raise InputError(
                        f"{folder} holds files that detect did not write, perhaps labels; "
                        "choose another --out"
                    )

    def name_files(self, inputs: Sequence[PathLike]) -> dict[str, Path]:
        """Give each input file its own output name: its stem, or its path below an input folder.

        Where two would share a name, the later one gets ``_2``, ``_3`` and so on.
        """
        stems: dict[Path, str] = {}
        for given in map(Path, inputs):
            if not given.exists():
                raise MissingInputError(f"{given} does not exist")
            self._refuse_output(given)
            base = given if given.is_dir() else given.parent
            for file in list_files(given, FRAME_SUFFIXES) if given.is_dir() else [given]:
                if not (self._is_output(file) or _is_earlier_result(file, base)):
                    stems.setdefault(file, file.relative_to(base).with_suffix("").as_posix())
        if not stems:
            raise InputError(f"found no images in {', '.join(map(str, inputs))}")
        files = _unique_names(stems)
        if self._truths is not None and not any(
            name in files or str(PurePosixPath(name).parent) in files for name in self._truths.names
        ):
            raise InputError(f"no mask in {self._truths.folder} has the name of an input")
        return files

    def write(
        self, name: str, frame: NDArray, found: Detection, *, for_video: bool = False
    ) -> NDArray[np.uint8] | None:
        """Write one frame's files. An overlay for a video is returned instead."""
        write_mask(self.path("masks", name), found.mask)
        if self.probabilities:
            write_array(self.path("probabilities", name, ".npy"), found.probability)
        if self.surfaces:
            write_image(self.path("surfaces", name), draw_surfaces(frame, found.probability))
        if not self.overlays:
            return None
        picture = draw_overlay(frame, found.mask, self._truth(name, frame), fixed_size=for_video)
        if for_video:
            return picture
        write_image(self.path("overlays", name), picture)
        return None

    def path(self, folder: str, name: str, suffix: str = ".png") -> Path:
        return self.out_dir / folder / f"{name}{suffix}"

    def _truth(self, name: str, frame: NDArray) -> NDArray[np.bool_] | None:
        if self._truths is None or name not in self._truths:
            return None
        return read_mask(self._truths.find([name], "mask")[0], frame.shape)

    def _is_output(self, path: Path) -> bool:
        return any(map(path.resolve().is_relative_to, self._folders))

    def _refuse_output(self, path: Path) -> None:
        if self._is_output(path):
            raise InputError(f"{path} lies where results go; choose another --out")


def _is_earlier_result(file: Path, base: Path) -> bool:
    folders = [base / parent for parent in file.relative_to(base).parents[:-1]]
    return any(f.name in _FOLDERS and f.with_name(CSV_NAME).exists() for f in folders)


def _unique_names(stems: dict[Path, str]) -> dict[str, Path]:
    # Some file systems ignore case.
    wanted = {stem.casefold() for stem in stems.values()}
    folders = {str(parent) for stem in wanted for parent in PurePosixPath(stem).parents}
    files: dict[str, Path] = {}
    used: set[str] = set()
    copies: dict[str, int] = {}

    def is_free(name: str, file: Path, is_renamed: bool) -> bool:
        key = name.casefold()
        # A sequence's frames go into a folder of its name.
        fills_a_folder = key in folders and file.suffix.lower() in SEQUENCE_SUFFIXES
        return not (key in used or fills_a_folder or (is_renamed and key in wanted))

    for file, stem in stems.items():
        name = stem
        while not is_free(name, file, name != stem):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        used.add(name.casefold())
        files[name] = file
    return files
