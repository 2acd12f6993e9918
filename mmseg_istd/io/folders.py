"""Finding frames and their masks by name."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.images import IMAGE_SUFFIXES, SIRST_MASK_ENDING

_NAMED_PROBLEMS = 10


def list_files(folder: PathLike, suffixes: Collection[str] = IMAGE_SUFFIXES) -> list[Path]:
    """List the files below a folder, sorted, without hidden ones and macOS archive debris."""
    if not Path(folder).is_dir():
        raise MissingInputError(f"{folder} is not a folder")
    found = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            # A link to a folder above would be followed round and round.
            and not Path(parent).resolve().is_relative_to(Path(parent, name).resolve())
        ]
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path for path in found if path.suffix.lower() in suffixes)


class NamedFiles:
    """The files below a folder, by name: the relative path without suffix or ``_pixels0``.

    With an ``ending``, such as ``_mask.png``, only files that have it count, and names lose it.
    """

    def __init__(
        self, folder: PathLike, suffixes: Collection[str] = IMAGE_SUFFIXES, *, ending: str = ""
    ) -> None:
        self.folder = Path(folder)
        self._files: dict[str, list[Path]] = defaultdict(list)
        for path in list_files(folder, suffixes):
            name = path.relative_to(folder).as_posix()
            if name.lower().endswith(ending.lower()):
                name = name[: -len(ending or path.suffix)]
                self._files[name.removesuffix(SIRST_MASK_ENDING)].append(path)

    def __contains__(self, name: str) -> bool:
        return name in self._files

    @property
    def names(self) -> list[str]:
        return list(self._files)

    def name_of(self, entry: str) -> str:
        """Return the name that a line of a split list means, with or without a file suffix."""
        path = Path(entry.replace("\\", "/"))
        if path.as_posix() not in self._files and path.suffix.lower() in IMAGE_SUFFIXES:
            path = path.with_suffix("")
        return path.as_posix().removesuffix(SIRST_MASK_ENDING)

    def find(self, names: Iterable[str], kind: str) -> list[Path]:
        """Return the one file of each name, or say which names have none or several."""
        matches = {name: self._files.get(name, []) for name in names}
        if missing := [repr(name) for name, paths in matches.items() if not paths]:
            raise MissingInputError(f"{self.folder} has no {kind} for {summarize(missing)}")
        for name, paths in matches.items():
            if len(paths) > 1:
                files = " and ".join(path.name for path in paths)
                raise InputError(f"{self.folder} has two {kind}s for {name!r}: {files}")
        return [paths[0] for paths in matches.values()]


def summarize(problems: list[str], separator: str = ", ") -> str:
    """Join the first few items and count the rest."""
    rest = len(problems) - _NAMED_PROBLEMS
    return separator.join(problems[:_NAMED_PROBLEMS] + [f"and {rest} more"] * (rest > 0))
