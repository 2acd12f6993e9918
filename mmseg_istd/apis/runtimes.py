"""The two ways to turn a frame into a probability map: PyTorch and ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DefaultScope
from mmseg.models import BaseSegmentor
from mmseg.registry import MODELS
from numpy.typing import NDArray

import mmseg_istd.plugin  # noqa: F401
from mmseg_istd.allocator import reuse_freed_memory
from mmseg_istd.engine.checkpoints import load_weights, own_meta, read_checkpoint
from mmseg_istd.errors import InputError, import_optional
from mmseg_istd.evaluation.istd_metric import target_probability
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.frames import require_size
from mmseg_istd.io.images import drop_alpha
from mmseg_istd.models import optimize_for_inference
from mmseg_istd.models.tiling import footprint

# Where a frame must run whole, memory grows with it.
MAX_WHOLE_PIXELS = 4096 * 4096
ONNX_INPUT, ONNX_OUTPUT = "frame", "probability"
ONNX_VERSION_KEY, ONNX_VERSION = "mmseg_istd_onnx", "1"
ONNX_TRAINING_KEY = "trained_on"

_LOADERS = ("LoadImageFromFile", "LoadAnnotations")
_TRAINING_ONLY = ("init_cfg", "pretrained", "loss_decode")
_PLAIN_STEPS = ["NormalizeFrame", "PackSegInputs"]


class TorchRuntime:
    """Rebuild a checkpoint's model and pipeline, and run them whole or in tiles.

    Attributes:
        model: The segmentor, optimised for inference.
        only_normalizes: Whether the pipeline does nothing else to a frame.
        footprint: The model's halo and tile multiple, or ``None`` if frames must run whole.
        trained_on: Fingerprints of the training frames.
    """

    def __init__(self, path: Path, device: str | torch.device | None, tile_size: int) -> None:
        checkpoint = read_checkpoint(path)
        meta = own_meta(checkpoint)
        if not (meta.get("model") and meta.get("test_pipeline")):
            raise InputError(
                f"{path} does not describe a detector; train it with SafeCheckpointHook and a "
                "test_pipeline in its config, as the shipped configs do"
            )
        steps = [step for step in meta["test_pipeline"] if step["type"] not in _LOADERS]
        with DefaultScope.overwrite_default_scope("mmseg"):
            self._pipeline = Compose(_checked(steps, path))
            network = MODELS.build(_checked(meta["model"], path))
        load_weights(network, checkpoint, path)
        reuse_freed_memory()
        self.device = _usable(device)
        self.model: BaseSegmentor = optimize_for_inference(
            revert_sync_batchnorm(network).to(self.device)
        )
        names = [step["type"] for step in steps if step["type"] != "BinarizeMask"]
        self.only_normalizes = names == _PLAIN_STEPS
        self.footprint = footprint(self.model) if self.only_normalizes else None
        self._tile_size = tile_size
        parts = [part for part in meta.get("data", []) if part["role"] == "training"]
        self.trained_on = {mark for part in parts for mark in part.get("samples", {}).values()}

    @torch.inference_mode()
    def __call__(self, frame: NDArray) -> NDArray[np.float32]:
        size = frame.shape[:2]
        if self.footprint is None:
            require_size(size, MAX_WHOLE_PIXELS, " for a model that cannot be tiled")
        sample = self._pipeline(dict(img=frame, img_path=None, img_shape=size, ori_shape=size))
        if self.footprint is None or size[0] * size[1] <= self._tile_size**2:
            return self._predict(pseudo_collate([sample]))
        probability = np.empty(size, np.float32)
        for window, in_tile, in_frame in self.footprint.tiles(size, self._tile_size):
            tile = sample["inputs"][:, *window]
            probability[in_frame] = self._predict({"inputs": [tile]})[in_tile]
        return probability

    def _predict(self, batch: dict[str, Any]) -> NDArray[np.float32]:
        (prediction,) = self.model.test_step(batch)
        return target_probability(prediction.seg_logits.data)


class OnnxRuntime:
    """Run a file from ``mmseg-istd export``, which normalises each whole frame itself."""

    def __init__(self, path: Path, device: str | torch.device | None) -> None:
        onnxruntime = import_optional("onnxruntime", "ONNX models")
        has_cuda = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
        self.device = _usable(device if device or has_cuda else "cpu")
        providers: list[Any] = ["CPUExecutionProvider"]
        if self.device.type == "cuda" and has_cuda:
            providers.insert(0, ("CUDAExecutionProvider", {"device_id": self.device.index}))
        elif self.device.type != "cpu":
            raise InputError(f"this ONNX Runtime cannot use {device!r}; install onnxruntime-gpu")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        try:
            self.model = onnxruntime.InferenceSession(path, options, providers)
        except Exception as error:  # Its errors share no narrower base.
            raise InputError(f"{path} is damaged or is no ONNX model: {error}") from None
        notes = self.model.get_modelmeta().custom_metadata_map
        self.trained_on = set(notes.get(ONNX_TRAINING_KEY, "").split())
        if notes.get(ONNX_VERSION_KEY) != ONNX_VERSION:
            raise InputError(f"{path} was not written by this release's `mmseg-istd export`")

    def __call__(self, frame: NDArray) -> NDArray[np.float32]:
        require_size(frame.shape, MAX_WHOLE_PIXELS, " for ONNX, which is not tiled")
        planes = np.array(drop_alpha(frame).transpose(2, 0, 1)[None], np.float32, order="C")
        return self.model.run([ONNX_OUTPUT], {ONNX_INPUT: planes})[0][0, 0]


def _usable(device: str | torch.device | None) -> torch.device:
    try:
        return torch.empty(
            0, device=device or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    except (AssertionError, RuntimeError) as error:
        raise InputError(f"cannot run on device {device!r}: {str(error).splitlines()[0]}") from None


def _checked(settings: Any, path: PathLike) -> Any:
    """Return a checkpoint's settings with only registered types and nothing more to load.

    A registry would import and call any dotted name, which a downloaded file must not choose.
    """
    if isinstance(settings, list | tuple):
        return type(settings)(_checked(item, path) for item in settings)
    if not isinstance(settings, dict):
        return settings
    name = settings.get("type")
    if name is not None and ("." in name.removeprefix("mmseg.") or "_scope_" in settings):
        raise InputError(f"{path} asks for {name!r}, which is not one of MMSeg's registered parts")
    return ConfigDict(
        (key, _checked(value, path)) for key, value in settings.items() if key not in _TRAINING_ONLY
    )
