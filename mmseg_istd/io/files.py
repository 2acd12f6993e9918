"""Where data and configs live, and writes that survive being killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

DATA_ROOT_VARIABLE = "MMSEG_ISTD_DATA"
PACKAGE_DIR = Path(__file__).resolve().parents[1]


def resolve_data_path(path: PathLike) -> Path:
    """Replace a leading ``data/`` with ``$MMSEG_ISTD_DATA`` where that is set."""
    path = Path(path)
    if path.parts[:1] == ("data",):
        path = Path(os.environ.get(DATA_ROOT_VARIABLE) or "data", *path.parts[1:])
    return path.expanduser().absolute()


def configs_dir() -> Path:
    """Return the shipped configs: inside an installed wheel, or beside the package in a clone."""
    installed = PACKAGE_DIR / ".mim" / "configs"
    return installed if installed.is_dir() else PACKAGE_DIR.parent / "configs"


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces ``path`` only once it is whole."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
