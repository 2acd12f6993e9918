"""Losses on one target logit a pixel. They are 0 at perfection and skip ignored pixels."""

from abc import ABC, abstractmethod

from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.errors import InputError


class _BinaryLoss(nn.Module, ABC):
    def __init__(self, loss_weight: float, loss_name: str) -> None:
        super().__init__()
        self.loss_weight, self.loss_name = loss_weight, loss_name

    def forward(
        self, logits: Tensor, labels: Tensor, weight: Tensor | None = None, ignore_index: int = 255
    ) -> Tensor:
        """Compute the weighted loss.

        Shape:
            - logits: ``(N, 1, H, W)``, or ``(N, 2, H, W)`` from a softmax head
            - labels: ``(N, H, W)`` of 0, 1 and ``ignore_index``
            - weight: ``(N, H, W)``
        """
        if logits.shape[1] > 2:
            raise InputError(
                f"{type(self).__name__} needs a head with 1 or 2 channels, got {logits.shape[1]}"
            )
        # Sums over a whole batch overflow float16.
        logits = logits.float()
        logit = logits.squeeze(1) if logits.shape[1] == 1 else logits[:, 1] - logits[:, 0]
        counted = (labels != ignore_index).float()
        if weight is not None:
            counted = counted * weight
        return self.loss_weight * self._loss(logit, (labels == 1).float(), counted)

    @abstractmethod
    def _loss(self, logit: Tensor, target: Tensor, counted: Tensor) -> Tensor: ...


@MODELS.register_module()
class BCELoss(_BinaryLoss):
    """Binary cross-entropy, averaged over the pixels that are not ignored (the paper's Eq. 18)."""

    def __init__(self, *, loss_weight: float = 1.0, loss_name: str = "loss_bce") -> None:
        super().__init__(loss_weight, loss_name)

    def _loss(self, logit: Tensor, target: Tensor, counted: Tensor) -> Tensor:
        total = F.binary_cross_entropy_with_logits(logit, target, counted, reduction="sum")
        return total / counted.sum().clamp(min=1)


@MODELS.register_module()
class SoftIoULoss(_BinaryLoss):
    r"""One minus the IoU of probabilities :math:`p` and labels :math:`y`.

    .. math:: 1 - \frac{\sum p y + s}{\sum (p + y - p y) + s}

    Args:
        smooth: :math:`s`, in pixels. It keeps the loss finite where there is no target.
        per_image: Average the loss of each image, as nIoU does, so that small targets count as
            much as large ones. Otherwise the sums run over the batch, as IoU's do.
    """

    def __init__(
        self,
        *,
        smooth: float = 1.0,
        per_image: bool = False,
        loss_weight: float = 1.0,
        loss_name: str = "loss_soft_iou",
    ) -> None:
        super().__init__(loss_weight, loss_name)
        if smooth <= 0:
            raise InputError(f"smooth must be above 0 for crops without a target, got {smooth}")
        self.smooth, self.per_image = smooth, per_image

    def _loss(self, logit: Tensor, target: Tensor, counted: Tensor) -> Tensor:
        axes = (1, 2) if self.per_image else (0, 1, 2)
        probability = logit.sigmoid() * counted
        intersection = (probability * target).sum(axes)
        union = probability.sum(axes) + (target * counted).sum(axes) - intersection
        return 1 - ((intersection + self.smooth) / (union + self.smooth)).mean()
