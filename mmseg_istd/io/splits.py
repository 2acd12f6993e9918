"""Split lists, and the folder layouts in which infrared data sets are published."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.folders import NamedFiles, summarize

SPLITS = ("train", "val", "trainval", "test")

_SPELLINGS = {split: split for split in SPLITS} | {
    "training": "train",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}
_FOLDER_PAIRS = (
    ("images", "masks"),
    ("IRSTD1k_Img", "IRSTD1k_Label"),
    ("img_dir", "ann_dir"),
    ("images", "annotations"),
)
# The first family that a data set has serves all its splits, so two protocols never mix.
_LIST_FAMILIES = ("idx_427/{}.txt", "{}.txt", "splits/{}.txt", "img_idx/{}_*.txt")


@dataclass(frozen=True)
class Split:
    """The frame names of a split, and in words where they came from."""

    names: list[str]
    source: str


def read_split_list(path: PathLike, files: NamedFiles) -> list[str]:
    """Read one name a line. Blank lines, a BOM, CRLF and file suffixes make no difference."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except FileNotFoundError:
        raise MissingInputError(f"the split list {path} does not exist") from None
    except UnicodeDecodeError:
        raise InputError(f"the split list {path} is not UTF-8 text; save it as UTF-8") from None
    names = [files.name_of(entry) for line in lines if (entry := line.strip())]
    if not names:
        raise InputError(f"the split list {path} is empty")
    if repeated := [repr(name) for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"the split list {path} repeats {summarize(repeated)}")
    return names


def find_folders(root: Path) -> tuple[Path, Path]:
    """Return the image and mask folders of a data set."""
    for images, masks in _FOLDER_PAIRS:
        if (root / images).is_dir() and (root / masks).is_dir():
            return root / images, root / masks
    if not root.is_dir():
        raise MissingInputError(f"{root} is not a folder")
    if (root / "images.zip").is_file():
        raise MissingInputError(
            f"unpack images.zip and masks.zip first: mmseg-istd data sirst {root}"
        )
    known = ", ".join(f"{images}/ with {masks}/" for images, masks in _FOLDER_PAIRS)
    raise MissingInputError(f"{root} has none of {known}; set data_prefix to name your folders")


def given_splits(root: Path, frames: NamedFiles) -> dict[str, Split]:
    """Return the splits that a data set's lists or subfolders spell out."""
    return _listed_splits(root, frames) or _subfolder_splits(frames)


def find_split(root: Path, frames: NamedFiles, split: str, val_every: int) -> Split:
    """Find a split in a data set's lists or subfolders.

    Without a validation split, every ``val_every``-th training frame is held out as one. Without
    a training split, the frames in no other split are used.
    """
    if split not in SPLITS:
        raise InputError(f"split must be one of {SPLITS}, got {split!r}")
    if val_every < 2:
        raise InputError(f"val_every must be 2 or more, got {val_every}")
    # A loader that is pointed at one split's own folder must not be split again.
    own_folders = frames.folder.parts[len(root.parts) - 1 :]
    if split in (_SPELLINGS.get(folder.lower()) for folder in own_folders):
        return Split(frames.names, "/".join(own_folders))
    given = given_splits(root, frames)
    if not {"train", "trainval"} & set(given):
        rest = Split(frames.names, "all frames")
        given["trainval"] = _without(rest, given["test"]) if "test" in given else rest
    if "val" not in given:
        # BasicIRSTD and others call training plus validation "train".
        if "train" in given:
            given.setdefault("trainval", given["train"])
        if "trainval" in given:
            given |= _hold_out(given["trainval"], given.get("train"), val_every)
    elif "train" in given:
        train, val = given["train"], given["val"]
        given.setdefault("trainval", Split(train.names + val.names, f"{train.source}+{val.source}"))
    elif "trainval" in given:
        given["train"] = _without(given["trainval"], given["val"])
    if split not in given:
        raise MissingInputError(
            f"{root} has no {split} split; list its frames in {split}.txt beside the other lists, "
            "or set split=None to use every frame"
        )
    return given[split]


def _hold_out(pool: Split, train: Split | None, every: int) -> dict[str, Split]:
    if train is not None and (rest := _without(pool, train)).names:
        return {"val": rest}
    val = Split(pool.names[every - 1 :: every], f"1 in {every} of {pool.source}")
    return {"train": _without(pool, val), "val": val}


def _without(pool: Split, part: Split) -> Split:
    excluded = set(part.names)
    names = [name for name in pool.names if name not in excluded]
    return Split(names, f"{pool.source} less {part.source}")


def _listed_splits(root: Path, frames: NamedFiles) -> dict[str, Split]:
    for family in _LIST_FAMILIES:
        found = {}
        for spelling, split in _SPELLINGS.items():
            paths = sorted(root.glob(family.format(spelling)))
            if len(paths) > 1:
                raise InputError(f"{paths[0]} and {paths[1]} both list {split}; set ann_file")
            if paths:
                source = paths[0].relative_to(root).as_posix()
                found[split] = Split(read_split_list(paths[0], frames), source)
        if found:
            return found
    return {}


def _subfolder_splits(frames: NamedFiles) -> dict[str, Split]:
    found = {}
    for spelling, split in _SPELLINGS.items():
        if names := [name for name in frames.names if name.lower().startswith(f"{spelling}/")]:
            found[split] = Split(names, f"{frames.folder.name}/{spelling}")
    return found
