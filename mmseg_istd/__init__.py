"""Infrared small target detection for MMSegmentation.

Importing this package is cheap: torch and MMSeg load when a name that needs them is first used.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmseg_istd.apis.detector import Detector

__version__ = "0.3.0"
__all__ = ["Detector", "__version__"]


def __getattr__(name: str) -> Any:
    if name == "Detector":
        from mmseg_istd.stack import require_mmseg

        require_mmseg()
        from mmseg_istd.apis.detector import Detector

        return Detector
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
