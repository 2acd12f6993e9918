"""The size of a segmentor, and the arithmetic that it needs."""

import copy
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

COST_SIDE = 512


def describe_cost(model: torch.nn.Module, channels: int) -> dict[str, Any]:
    """Return ``parameters``, and ``gflops``: twice the multiply-adds for one 512² frame.

    Only shapes are traced, so convolutions count in their direct form. ``gflops`` is ``None`` for
    a model that has no weights, or that cannot run without values.
    """
    parameters = sum(parameter.numel() for parameter in model.parameters())
    if not parameters:
        return {"parameters": 0, "gflops": None}
    try:
        shapes_only = copy.deepcopy(model).to("meta").eval()
        with torch.no_grad(), FlopCounterMode(display=False) as counter:
            shapes_only(torch.empty(1, channels, COST_SIDE, COST_SIDE, device="meta"))
    except (AssertionError, RuntimeError, TypeError, ValueError):
        return {"parameters": parameters, "gflops": None}
    return {"parameters": parameters, "gflops": counter.get_total_flops() / 1e9}
