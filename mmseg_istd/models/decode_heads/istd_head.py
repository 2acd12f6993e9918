"""A one-channel decode head for targets of a few pixels."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.losses import CrossEntropyLoss, DiceLoss, FocalLoss
from mmseg.models.utils import resize
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from torch import Tensor, nn

from mmseg_istd.errors import InputError, require_threshold
from mmseg_istd.models.bricks import BATCH_NORM
from mmseg_istd.models.feature_maps import take_over
from mmseg_istd.models.layers.compiled import checked_conv_cfg, checked_norm_cfg, require_op

# Targets cover about this share of a frame. Starting there spares the first steps from learning it.
_TARGET_PRIOR = 0.002
_PRIOR_INIT = dict(
    type="Normal",
    std=0.01,
    bias=math.log(_TARGET_PRIOR / (1 - _TARGET_PRIOR)),
    override=dict(name="conv_seg"),
)
_BCE = dict(type="BCELoss")


@MODELS.register_module()
class ISTDHead(BaseDecodeHead):
    """Predict one target logit a pixel, cut at a probability of 0.5.

    It takes the arguments of MMSeg's ``BaseDecodeHead``, with defaults that suit small targets:
    the finest input, no dropout and binary cross-entropy. Settings that cannot work with one
    output channel are refused.

    Args:
        in_channels: Width of the input.
        channels: Width of the hidden convolutions; ``in_channels`` by default.
        num_convs: Number of convolutions before the classifier.
        kernel_size: Their size, which must be odd.

    Shape:
        - input: a sequence of maps, of which ``in_index`` picks ``(N, in_channels, H, W)``
        - output: ``(N, 1, H, W)``
    """

    def __init__(
        self,
        in_channels: int | Sequence[int],
        channels: int | None = None,
        *,
        num_convs: int = 0,
        kernel_size: int = 3,
        num_classes: int = 2,
        out_channels: int = 1,
        threshold: float = 0.5,
        dropout_ratio: float = 0.0,
        in_index: int | Sequence[int] = 0,
        norm_cfg: dict | None = BATCH_NORM,
        loss_decode: dict | Sequence[dict] = _BCE,
        init_cfg: dict | list[dict] | None = _PRIOR_INIT,
        **kwargs: Any,
    ) -> None:
        width = in_channels if isinstance(in_channels, int) else sum(in_channels)
        channels = width if channels is None else channels
        if (num_classes, out_channels) != (2, 1):
            raise InputError(
                "ISTDHead tells target from background, so num_classes must be 2 and out_channels "
                f"1, not {num_classes} and {out_channels}; use a stock head for other tasks"
            )
        require_threshold(threshold)
        if num_convs == 0 and channels != width:
            raise InputError(f"channels={channels} needs num_convs of 1 or more")
        if kernel_size % 2 == 0:
            raise InputError(f"kernel_size={kernel_size} would shift the output; make it odd")
        if kwargs.get("sampler") is not None:
            raise InputError(
                "MMSeg's pixel samplers rank pixels by a softmax, which is constant over one "
                "channel; remove `sampler`"
            )
        super().__init__(
            in_channels,
            channels,
            num_classes=num_classes,
            out_channels=out_channels,
            threshold=threshold,
            dropout_ratio=dropout_ratio,
            in_index=in_index,
            norm_cfg=norm_cfg,
            loss_decode=loss_decode,
            init_cfg=init_cfg,
            **kwargs,
        )
        for loss in self._losses():
            _refuse_unfit_loss(loss)
        conv_cfg, norm_cfg = checked_conv_cfg(self.conv_cfg), checked_norm_cfg(self.norm_cfg)
        bricks = dict(conv_cfg=conv_cfg, norm_cfg=norm_cfg, act_cfg=self.act_cfg)
        window = dict(kernel_size=kernel_size, padding=kernel_size // 2)
        self.convs = nn.Sequential(
            *(
                ConvModule(channels if index else width, channels, **window, **bricks)
                for index in range(num_convs)
            )
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        return self.cls_seg(self.convs(self._transform_inputs(take_over(inputs))))

    def loss_by_feat(
        self, seg_logits: Tensor, batch_data_samples: Sequence[SegDataSample]
    ) -> dict[str, Tensor]:
        """Return the losses alone: the stock ``acc_seg`` would be the share of background."""
        labels = self._stack_batch_gt(batch_data_samples).squeeze(1)
        if seg_logits.shape[2:] != labels.shape[1:]:
            seg_logits = resize(
                seg_logits, labels.shape[1:], mode="bilinear", align_corners=self.align_corners
            )
        losses: dict[str, Tensor] = {}
        for loss in self._losses():
            value = loss(seg_logits.float(), labels, weight=None, ignore_index=self.ignore_index)
            losses[loss.loss_name] = losses.get(loss.loss_name, 0) + value
        return losses

    def _losses(self) -> list[Any]:
        is_list = isinstance(self.loss_decode, nn.ModuleList)
        return list(self.loss_decode) if is_list else [self.loss_decode]


def _refuse_unfit_loss(loss: nn.Module) -> None:
    if isinstance(loss, CrossEntropyLoss) and not loss.use_sigmoid:
        raise InputError("a softmax over one channel is constant; use BCELoss or use_sigmoid=True")
    if isinstance(loss, DiceLoss):
        raise InputError("MMSeg's DiceLoss compares one channel to the background; use SoftIoULoss")
    if isinstance(loss, FocalLoss):
        # Its code for the CPU fails on one channel.
        require_op("FocalLoss (sigmoid_focal_loss)", cuda_only=True, instead="use BCELoss")
