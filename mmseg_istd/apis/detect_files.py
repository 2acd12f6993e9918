"""Detecting in files and folders, with masks, pictures and a table as the result."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from mmseg_istd.apis.detector import Detector
from mmseg_istd.errors import InputError, ISTDError, MissingInputError
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.folders import list_files
from mmseg_istd.io.images import read_image, write_image, write_mask
from mmseg_istd.visualization.overlay import draw_overlay

COLUMNS = ("file", "x", "y", "left", "top", "right", "bottom", "area", "score")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def name_frames(inputs: Sequence[PathLike], out_dir: PathLike) -> dict[str, Path]:
    """Give each input frame its own output name: its stem, or its path below an input folder.

    Where two would share a name, the later one gets ``_2``, ``_3`` and so on.
    """
    outputs = [Path(out_dir, folder).resolve() for folder in ("masks", "overlays")]

    def is_output(path: Path) -> bool:
        return any(path.resolve().is_relative_to(folder) for folder in outputs)

    stems: dict[Path, str] = {}
    for given in map(Path, inputs):
        if not given.exists():
            raise MissingInputError(f"{given} does not exist")
        if is_output(given):
            raise InputError(f"{given} lies where results go; choose another --out")
        base, files = (given, list_files(given)) if given.is_dir() else (given.parent, [given])
        for file in files:
            if not is_output(file):
                stems.setdefault(file, file.relative_to(base).with_suffix("").as_posix())
    if not stems:
        raise InputError(f"found no images in {', '.join(map(str, inputs))}")

    frames = {}
    # Some file systems ignore case.
    wanted, used = {stem.casefold() for stem in stems.values()}, set()
    for file, stem in stems.items():
        name, copy = stem, 1
        while name.casefold() in used or (copy > 1 and name.casefold() in wanted):
            copy += 1
            name = f"{stem}_{copy}"
        used.add(name.casefold())
        frames[name] = file
    return frames


def detect_files(
    detector: Detector, frames: dict[str, Path], out_dir: PathLike, *, overlays: bool = True
) -> Iterator[int | ISTDError]:
    """Write each frame's results, and yield its number of targets or why it could not be read.

    ``out_dir`` gets ``masks/<name>.png``, ``overlays/<name>.png`` and ``detections.csv``, which
    is flushed after each frame so that an interrupted run keeps what it finished.
    """
    table_path = Path(out_dir, "detections.csv")
    if not table_path.exists() and any(Path(out_dir, "masks").glob("*")):
        raise InputError(
            f"{Path(out_dir, 'masks')} holds files that detect did not write, perhaps labels; "
            "choose another --out"
        )
    table_path.parent.mkdir(parents=True, exist_ok=True)
    with table_path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for name, path in frames.items():
            try:
                frame = read_image(path)
                found = detector(frame)
            except ISTDError as error:
                yield error if str(path) in str(error) else InputError(f"{path}: {error}")
                continue
            write_mask(Path(out_dir, "masks", f"{name}.png"), found.mask)
            if overlays:
                picture = draw_overlay(frame, found.mask)
                write_image(Path(out_dir, "overlays", f"{name}.png"), picture)
            table.writerows(
                (_as_text(path), f"{t.x:.2f}", f"{t.y:.2f}", *t.box, t.area, f"{t.score:.4f}")
                for t in found.targets
            )
            file.flush()
            yield len(found.targets)


def _as_text(path: Path) -> str:
    """Spell a path so that a spreadsheet does not take it for a formula, and it still opens."""
    text = str(path)
    return f"./{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text
