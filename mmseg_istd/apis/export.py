"""Exporting a detector to ONNX, or to safetensors."""

import warnings
from pathlib import Path

import numpy as np
import torch
from mmseg.models import EncoderDecoder
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.apis.detector import Detector
from mmseg_istd.apis.runtimes import (
    ONNX_INPUT,
    ONNX_OUTPUT,
    ONNX_TRAINING_KEY,
    ONNX_VERSION,
    ONNX_VERSION_KEY,
    TorchRuntime,
)
from mmseg_istd.datasets import generate_scene
from mmseg_istd.engine.checkpoints import read_checkpoint
from mmseg_istd.engine.weights import WEIGHTS_SUFFIX, save_weights
from mmseg_istd.errors import InputError, import_optional
from mmseg_istd.io.files import PathLike, atomic_path
from mmseg_istd.models import normalize_frames
from mmseg_istd.models.classical.base import ResponseFilter

_OPSET = 17
_TRACED_SHAPE = 1, 3, 259, 389
# Odd and even at each stride, and none the traced size.
_CHECKED_SIZES = (256, 320), (213, 317), (45, 66)
_TOLERANCE, _HALF_TOLERANCE = 2e-3, 5e-2


def export_detector(model: PathLike, path: PathLike, *, half: bool = False) -> float:
    """Write a detector in the format of the path's suffix, once it agrees with the original.

    Args:
        model: Released weights, a checkpoint or a work directory.
        path: An ``.onnx`` or ``.safetensors`` file.
        half: Store safetensors as float16.

    Returns:
        The largest difference in probability, over generated frames of three sizes.
    """
    path = Path(path)
    if path.suffix not in (".onnx", WEIGHTS_SUFFIX) or (half and path.suffix == ".onnx"):
        raise InputError(f"export writes .onnx, or {WEIGHTS_SUFFIX} of full or half precision")
    original = Detector(model, device="cpu")
    if not isinstance(original.runtime, TorchRuntime) or path.resolve() == original.path.resolve():
        raise InputError(f"{original.path} is already exported; start from its checkpoint")
    with atomic_path(path) as partial:
        if path.suffix == WEIGHTS_SUFFIX:
            save_weights(read_checkpoint(original.path), partial, half=half)
        else:
            _write_onnx(original.runtime, partial)
        exported = Detector(partial, device="cpu")
        frames = [generate_scene(0, size, num_targets=(2, 2)).frame for size in _CHECKED_SIZES]
        difference = np.max(
            [np.abs(exported(f).probability - original(f).probability).max() for f in frames]
        )
        if not difference <= (_HALF_TOLERANCE if half else _TOLERANCE):
            raise InputError(
                f"the exported model's probabilities are up to {difference:.2g} from those of "
                f"{original.path}, so {path} was not written"
            )
    return float(difference)


class _FrameToProbability(nn.Module):
    def __init__(self, model: EncoderDecoder) -> None:
        super().__init__()
        self.model = model

    def forward(self, frame: Tensor) -> Tensor:
        logits = self.model(normalize_frames(frame), mode="tensor")
        if logits.shape[2:] != frame.shape[2:]:
            corners = self.model.align_corners
            logits = F.interpolate(logits, frame.shape[2:], mode="bilinear", align_corners=corners)
        return logits.sigmoid() if logits.shape[1] == 1 else logits.softmax(1)[:, 1:]


def _write_onnx(runtime: TorchRuntime, path: Path) -> None:
    onnx = import_optional("onnx", "ONNX models")
    if not (runtime.only_normalizes and isinstance(runtime.model, EncoderDecoder)):
        raise InputError("ONNX export takes an EncoderDecoder whose pipeline only normalises")
    if isinstance(runtime.model.backbone, ResponseFilter):
        raise InputError("the classical detectors run in NumPy, which cannot be exported to ONNX")
    sides = {2: "height", 3: "width"}
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _FrameToProbability(runtime.model).eval(),
                (torch.rand(_TRACED_SHAPE),),
                path,
                input_names=[ONNX_INPUT],
                output_names=[ONNX_OUTPUT],
                dynamic_axes={ONNX_INPUT: {1: "channels", **sides}, ONNX_OUTPUT: sides},
                opset_version=_OPSET,
                # Tracing takes seconds, where dynamo takes minutes over the wavelets' odd sizes.
                dynamo=False,
            )
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"PyTorch cannot export this model to ONNX: {cause}") from error
    graph = onnx.load(path)
    trained_on = " ".join(sorted(runtime.trained_on))
    onnx.helper.set_model_props(
        graph, {ONNX_VERSION_KEY: ONNX_VERSION, ONNX_TRAINING_KEY: trained_on}
    )
    onnx.save(graph, path)
