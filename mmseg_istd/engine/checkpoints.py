"""Reading checkpoints without running anything that they hold."""

import os
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from mmengine.model import BaseTTAModel, is_model_wrapper
from mmengine.runner import CheckpointLoader

from mmseg_istd.engine.weights import SCHEME, WEIGHTS_SUFFIX, read_weights, released_weights
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.folders import summarize

# Our part of a checkpoint is meta[META_KEY]; docs/training.md lists its fields.
META_KEY = "mmseg_istd"
CHECKPOINT_VERSION = 1


def read_checkpoint(path: PathLike, map_location: Any = "cpu") -> dict[str, Any]:
    """Load tensors and plain values. A file that holds any other object is refused."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise MissingInputError(f"there is no checkpoint at {path}")
    if path.suffix == WEIGHTS_SUFFIX:
        return read_weights(path)
    try:
        checkpoint = torch.load(path, map_location=map_location, weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
        raise InputError(
            f"{path} is damaged, is no checkpoint, or holds pickled objects, which could run code "
            "when loaded. If you trust it, save its 'state_dict' alone to a new file"
        ) from error
    if not isinstance(checkpoint, dict):
        raise InputError(f"{path} holds a {type(checkpoint).__name__}, not a checkpoint")
    version = own_meta(checkpoint).get("version", CHECKPOINT_VERSION)
    if version != CHECKPOINT_VERSION:
        raise InputError(
            f"{path} has checkpoint version {version} and this release reads "
            f"{CHECKPOINT_VERSION}; upgrade mmseg-istd"
        )
    return checkpoint


def own_meta(checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Return what ``SafeCheckpointHook`` stored, which is nothing for a foreign checkpoint."""
    return checkpoint.get("meta", {}).get(META_KEY, {})


def load_weights(model: torch.nn.Module, checkpoint: dict[str, Any], path: PathLike) -> None:
    """Load every weight of the model, or say which ones the checkpoint lacks or misfits."""
    state = checkpoint.get("state_dict", checkpoint)
    state = {name.removeprefix("module."): tensor for name, tensor in state.items()}
    while is_model_wrapper(model) or isinstance(model, BaseTTAModel):
        model = model.get_submodule("module")
    try:
        missing, unused = model.load_state_dict(state, strict=False)
    except RuntimeError as error:
        first_misfit = " ".join(str(error).splitlines()[1].split())
        raise InputError(f"{path} was trained with another model: {first_misfit}") from None
    # An auxiliary head serves training only.
    misfits = [name for name in missing + unused if not name.startswith("auxiliary_head")]
    if misfits:
        raise InputError(
            f"{path} was trained with another model; only one of the two has {summarize(misfits)}"
        )


def periodic_checkpoints(work_dir: PathLike) -> list[Path]:
    """Return the checkpoints that a run can resume from, the latest last."""
    return _saved_as(work_dir, r"(iter|epoch)_\d+\.pth")


def best_checkpoints(work_dir: PathLike) -> list[Path]:
    """Return a run's best checkpoints, the latest last. Only a killed run has more than one."""
    return _saved_as(work_dir, r"best_.+_(iter|epoch)_\d+\.pth")


def last_checkpoint(work_dir: PathLike) -> Path | None:
    return next(reversed(periodic_checkpoints(work_dir)), None)


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.stem.rpartition("_")[2])


def _saved_as(work_dir: PathLike, pattern: str) -> list[Path]:
    """Match names exactly, so that a user's renamed copies are never touched."""
    files = Path(work_dir).glob("*.pth")
    return sorted((file for file in files if re.fullmatch(pattern, file.name)), key=step_of)


def resolve_checkpoint(model: PathLike) -> Path:
    """Find a model's file: itself, a work directory's best or last checkpoint, or released weights.

    A user's own file or run goes before released weights of its name, unless the name is given as
    ``mmseg-istd://NAME``.
    """
    released, name = released_weights(), os.fspath(model).removeprefix(SCHEME)
    if name in released and name != os.fspath(model):
        return released[name]
    path = Path(name).expanduser()
    if path.is_file():
        return path
    if saved := best_checkpoints(path) or periodic_checkpoints(path):
        return saved[-1]
    if name in released:
        return released[name]
    if path.is_dir():
        raise MissingInputError(f"{path} holds no checkpoint")
    raise MissingInputError(
        f"there is no checkpoint at {path}; the released models are {', '.join(released)}"
    )


@CheckpointLoader.register_scheme(prefixes=SCHEME)
def load_from_mmseg_istd(filename: str, map_location: Any = "cpu") -> dict[str, Any]:
    """Let ``load_from``, ``Pretrained`` and ``init_model`` take a released name or any weights."""
    return read_checkpoint(resolve_checkpoint(filename), map_location)


@contextmanager
def weights_only_loading() -> Iterator[None]:
    """Make ``load_from``, resuming and ``Pretrained`` refuse pickled objects, for a while.

    Outside this context, other models in the process load as their MMEngine does.
    """

    def load_local(filename: str, map_location: Any) -> dict[str, Any]:
        checkpoint = read_checkpoint(filename, map_location)
        # On resuming, MMEngine would execute this text.
        checkpoint.get("meta", {}).pop("config", None)
        return checkpoint

    with (
        mock.patch.dict(CheckpointLoader._schemes, {"": load_local}),
        mock.patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"),
    ):
        yield
