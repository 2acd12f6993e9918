"""Fetching SIRST (Dai et al., WACV 2021) from its authors' repository."""

import hashlib
import io
import tempfile
import zipfile
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from urllib.request import urlopen

from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PathLike, resolve_data_path

REPOSITORY = "https://github.com/YimianDai/sirst/raw/9ad1a3f900b845853eba25369d9c5e6f661e0479"
# Git's own names for the files' contents at that commit.
BLOB_IDS = {
    "idx_427/train.txt": "6062bc35dec1ba5c737ad02d7e89487481bb70b7",
    "idx_427/val.txt": "3a828e16bb7bc3d6dec0864b0309009942826626",
    "idx_427/trainval.txt": "8188c7e51341c9b7bec72f61128c044dbbf423e7",
    "idx_427/test.txt": "c490d5694d30ad13174d854971ef671e3e914ba3",
    "masks.zip": "7e7c661edf89c82483b2e84520ced07d38d571d4",
    "images.zip": "b36e90612022ff2c58b59571c4f76be4debd689f",
}
_TIMEOUT_SECONDS = 60


def fetch_sirst(root: PathLike = "data/SIRST", source: str = REPOSITORY) -> Path:
    """Put SIRST into a folder, after checking each file against the published one.

    Args:
        root: The folder. Published files that are already there, as in a clone, are used.
        source: The address or folder that holds the others.
    """
    root = resolve_data_path(root)
    wanted = [name for name in ("idx_427", "masks", "images") if not (root / name).exists()]
    root.mkdir(parents=True, exist_ok=True)
    # Only whole folders move into place, so a failed run can be repeated.
    with tempfile.TemporaryDirectory(prefix=".", dir=root) as staging:
        for name in BLOB_IDS:
            folder = PurePosixPath(name).parts[0].removesuffix(".zip")
            if folder in wanted:
                content = _verified(name, str(root) if (root / name).is_file() else source)
                _unpack(name, content, Path(staging, folder))
        for folder in wanted:
            Path(staging, folder).rename(root / folder)
    return root


def _verified(name: str, source: str) -> bytes:
    base = source.rstrip("/") if "://" in source else Path(source).expanduser().resolve().as_uri()
    try:
        with urlopen(f"{base}/{name}", timeout=_TIMEOUT_SECONDS) as response:
            content = response.read()
    except (OSError, HTTPException) as error:
        raise InputError(
            f"cannot get {name} from {source}: {error}. With a clone of "
            "https://github.com/YimianDai/sirst, give its folder as the source"
        ) from None
    # Git on Windows rewrites line ends.
    content = content.replace(b"\r\n", b"\n") if name.endswith(".txt") else content
    if hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() != BLOB_IDS[name]:
        raise InputError(f"{name} from {source} is damaged or is not the published file")
    return content


def _unpack(name: str, content: bytes, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    if not name.endswith(".zip"):
        (folder / PurePosixPath(name).name).write_bytes(content)
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in map(PurePosixPath, archive.namelist()):
            if member.suffix == ".png" and not member.name.startswith("."):
                (folder / member.name).write_bytes(archive.read(str(member)))
