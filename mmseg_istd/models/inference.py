"""Rewriting a trained model so that it computes the same in float32, sooner."""

import torch
from mmcv.cnn import ConvModule
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from mmseg_istd.models.layers import WTConv2d
from mmseg_istd.models.layers.winograd import WinogradConv2d


@torch.no_grad()
def optimize_for_inference(model: nn.Module) -> nn.Module:
    """Fold batch norms into their convolutions, and transform Winograd kernels once.

    The model is changed in place, and can no longer be trained, saved or loaded into. Layers
    outside MMCV's ``ConvModule`` are left as they are.
    """
    model.eval()
    blocks: list[ConvModule] = [module for module in model.modules() if type(module) is ConvModule]
    for block in blocks:
        _fold_norm(block)
        if isinstance(block.conv, WinogradConv2d):
            block.conv.freeze()
    return model.requires_grad_(False)


def _fold_norm(block: ConvModule) -> None:
    norm = block.norm
    follows_conv = block.order.index("norm") == block.order.index("conv") + 1
    if not (follows_conv and type(norm) is nn.BatchNorm2d and norm.track_running_stats):
        return
    if type(block.conv) in (nn.Conv2d, WinogradConv2d) and not block.with_spectral_norm:
        block.conv = fuse_conv_bn_eval(block.conv, norm)
    elif isinstance(block.conv, WTConv2d) and block.conv.is_depthwise and norm.affine:
        assert norm.running_mean is not None and norm.running_var is not None
        gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
        block.conv.absorb_affine(gain, norm.bias - gain * norm.running_mean)
    else:
        return
    delattr(block, block.norm_name)
    block.with_norm, block.norm_name = False, None
