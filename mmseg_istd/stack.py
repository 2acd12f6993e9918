"""The check that an MMSeg stack is installed and can be imported."""

import contextlib
import io
import warnings
from importlib.util import find_spec

from mmseg_istd.errors import ISTDError


class StackError(ISTDError, ImportError):
    """MMSeg or one of its system libraries is absent. The message gives the mending command."""


def require_mmseg() -> None:
    """Import MMSeg, without its notices about optional parts that we do not use."""
    if not all(find_spec(name) for name in ("mmengine", "mmcv", "mmseg", "torch")):
        raise StackError(
            "MMSegmentation is not installed. Run: "
            "pip install onedl-mmsegmentation onedl-mmcv onedl-mmengine torch"
        )
    try:
        import cv2
    except ImportError as error:
        raise StackError(
            f"OpenCV cannot load ({error}). On a server without libGL, run: "
            "pip install --force-reinstall --no-deps opencv-python-headless"
        ) from None
    import torch

    _require_version("opencv-python", cv2.__version__, "4.10")
    # Before 2.6, a crafted checkpoint can run code even under `weights_only`.
    _require_version("torch", torch.__version__, "2.6")
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.filterwarnings("ignore", module="mmcv|mmseg")
        import mmseg.datasets
        import mmseg.engine
        import mmseg.evaluation
        import mmseg.models  # noqa: F401


def _require_version(package: str, found: str, least: str) -> None:
    from packaging.version import Version

    if Version(found).release < Version(least).release:
        raise StackError(
            f"mmseg-istd needs {package} {least} or later, and this is {found}. Run: pip install "
            f"'{package}>={least}'. After a new torch, MMCV's ops have to be compiled again"
        )
