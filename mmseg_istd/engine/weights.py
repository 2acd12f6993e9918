"""Weights as safetensors: a checkpoint less its training state, which any program can read."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PACKAGE_DIR, PathLike, atomic_path
from mmseg_istd.io.records import to_json

WEIGHTS_SUFFIX = ".safetensors"
WEIGHTS_VERSION = "1"
SCHEME = "mmseg-istd://"
DEFAULT_MODEL = f"{SCHEME}default"

_VERSION_KEY = "mmseg_istd_weights"
# The rest of a checkpoint's meta names the folders of its run.
_KEPT_META = ("mmseg_istd", "dataset_meta", "seed")


def released_weights() -> dict[str, Path]:
    """Return the weights inside the package, by name."""
    return {path.stem: path for path in sorted(PACKAGE_DIR.glob(f"weights/*{WEIGHTS_SUFFIX}"))}


def save_weights(checkpoint: dict[str, Any], path: PathLike, *, half: bool = False) -> None:
    """Write a checkpoint's weights and description.

    Args:
        checkpoint: As ``read_checkpoint`` returns it.
        path: The file to write.
        half: Store kernels as float16. Vectors stay whole, since a variance can overflow it.
    """
    tensors = {
        name: (tensor.half() if half and tensor.ndim > 1 else tensor).contiguous()
        for name, tensor in checkpoint["state_dict"].items()
    }
    meta = {key: value for key, value in checkpoint["meta"].items() if key in _KEPT_META}
    with atomic_path(path) as partial:
        partial.write_bytes(save(tensors, {_VERSION_KEY: WEIGHTS_VERSION, "meta": to_json(meta)}))


def read_weights(path: Path) -> dict[str, Any]:
    """Return a safetensors file in the form of a checkpoint."""
    try:
        with safe_open(path, "pt") as file:
            header, names = file.metadata() or {}, file.keys()
            state = {name: file.get_tensor(name) for name in names}
        version = header.get(_VERSION_KEY)
        meta = json.loads(header["meta"]) if version == WEIGHTS_VERSION else {}
    except (SafetensorError, ValueError, KeyError) as error:
        raise InputError(f"{path} is damaged or is no safetensors file: {error}") from None
    if version not in (None, WEIGHTS_VERSION):
        raise InputError(
            f"{path} has weights version {version} and this release reads {WEIGHTS_VERSION}; "
            "upgrade mmseg-istd"
        )
    return {"meta": meta, "state_dict": state}
