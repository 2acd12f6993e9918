"""Where data and configs live, and writes that survive being killed."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mmseg_istd.errors import InputError

PathLike = str | os.PathLike[str]

DATA_ROOT_VARIABLE = "MMSEG_ISTD_DATA"
PACKAGE_DIR = Path(__file__).resolve().parents[1]
# Of a name, in that of its partial file, which must also fit the file system.
_KEPT_LETTERS = 40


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


def opencv_name(path: PathLike) -> str:
    """Spell a path for OpenCV, whose FFmpeg takes a relative name with a colon for an address."""
    name = str(Path(path).absolute())
    try:
        return name.encode().decode()
    except UnicodeError:
        raise InputError("its path is not UTF-8, which would crash OpenCV; rename it") from None


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces ``path`` only once it is whole."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(
        f".{os.getpid()}-{threading.get_native_id()}.{path.name[-_KEPT_LETTERS:]}"
    )
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
