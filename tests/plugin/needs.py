"""What this machine has of MMCV's compiled ops."""

from importlib.util import find_spec

import pytest
import torch

HAS_OPS = find_spec("mmcv._ext") is not None
HAS_GPU = torch.cuda.is_available()

needs_ops = pytest.mark.skipif(not HAS_OPS, reason="MMCV has no compiled ops")
needs_cuda_ops = pytest.mark.skipif(not (HAS_OPS and HAS_GPU), reason="needs MMCV's ops and a GPU")
