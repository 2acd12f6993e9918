"""The Jaccard deep Q-network of one modality (Eq. 33 to 39)."""

from collections.abc import Mapping
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmseg_istd.errors import InputError
from mmseg_istd.models.classifiers.dqn import VALUE_TO_LOGIT, DeepQNetwork

Features = Mapping[str, Tensor]
STATE_PARTS = ("spectrum", "context", "patch")
TEXTURES = ("lvp", "orb", "moments")
_MAX_DEVIATIONS = 5.0


def fractional_weights(order: float) -> tuple[float, float, float, float]:
    """The weights in Eq. 39 of LVP, ORB, the moments and the Jaccard layer."""
    return order, order / 2, order * (1 - order) / 6, order * (1 - order) * (2 - order) / 24


class Standardiser(nn.Module):
    """Give each feature zero mean and unit deviation over the training pixels, and clip it."""

    mean: Tensor
    scale: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(channels))

    def fit(self, features: Tensor) -> None:
        deviation, mean = torch.std_mean(features, dim=0, correction=0)
        self.mean.copy_(mean)
        self.scale.copy_(torch.where(deviation > 1e-5, 1 / deviation, 0))

    def forward(self, features: Tensor) -> Tensor:
        return ((features - self.mean) * self.scale).clamp(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


class JaccardLayer(nn.Module):
    r"""Similarity to each class's prototype, :math:`\sum \min(a, b) / \sum \max(a, b)`.

    Features are scaled to ``[0, 1]`` by their training range, and a prototype is a class's mean.

    Shape:
        ``(N, channels) -> (N, num_classes)``
    """

    low: Tensor
    span: Tensor
    prototypes: Tensor

    def __init__(self, channels: int, num_classes: int) -> None:
        super().__init__()
        self.register_buffer("low", torch.zeros(channels))
        self.register_buffer("span", torch.ones(channels))
        self.register_buffer("prototypes", torch.zeros(num_classes, channels))

    def fit(self, features: Tensor, labels: Tensor) -> None:
        self.low.copy_(features.amin(0))
        self.span.copy_((features.amax(0) - self.low).clamp(min=1e-6))
        for label in labels.unique():
            self.prototypes[label] = self._scale(features[labels == label]).mean(0)

    def forward(self, features: Tensor) -> Tensor:
        scaled = self._scale(features)[:, None]
        shared = torch.minimum(scaled, self.prototypes).sum(-1)
        return shared / (scaled.sum(-1) + self.prototypes.sum(-1) - shared).clamp(min=1e-6)

    def _scale(self, features: Tensor) -> Tensor:
        return ((features - self.low) / self.span).clamp(0, 1)


@MODELS.register_module()
class JDQN(nn.Module):
    """Class scores for pixels of one modality.

    A DQN values each class from the pixel's spectrum and context. Eq. 39 then adds projections of
    LVP, ORB, the moments, and the action values joined to the Jaccard similarities.

    Args:
        in_channels: The width of ``spectrum``, and of ``context``, ``lvp``, ``orb`` and
            ``moments`` where the pipeline makes them. Terms without an input are left out.
        order: The fractional order ``g``. With ``None`` this is a plain DQN.
        patch_encoder: Options of :class:`PatchEncoder`, which reads the ``patch`` of ``spectrum``.
        **dqn: Options of :class:`DeepQNetwork`.

    Shape:
        A dict of ``(N, channels)`` to ``(N, num_classes)`` logits.
    """

    def __init__(
        self,
        in_channels: Mapping[str, int],
        num_classes: int,
        *,
        order: float | None = 0.5,
        patch_encoder: dict | None = None,
        **dqn: Any,
    ) -> None:
        super().__init__()
        if order is not None and not 0 < order < 1:
            raise InputError(f"order must lie strictly between 0 and 1, not {order}")
        self.order = order
        textures = [name for name in TEXTURES if name in in_channels and order]
        scaled = [name for name in ("context", *textures) if name in in_channels]
        self.standardisers = nn.ModuleDict({key: Standardiser(in_channels[key]) for key in scaled})
        state_channels = in_channels["spectrum"] + in_channels.get("context", 0)
        if patch_encoder is not None:
            state_channels += in_channels["patch"]
            dqn["patch_encoder"] = dict(patch_encoder, in_channels=in_channels["spectrum"])
        self.dqn = DeepQNetwork(state_channels, num_classes, **dqn)
        self.jaccard = (
            JaccardLayer(in_channels["moments"], num_classes) if "moments" in textures else None
        )
        widths = {name: in_channels[name] for name in textures}
        self.weights: dict[str, float] = {}
        if order:
            widths["decision"] = num_classes * (2 if self.jaccard else 1)
            self.weights = dict(
                zip((*TEXTURES, "decision"), fractional_weights(order), strict=True)
            )
        self.projections = nn.ParameterDict(
            {name: nn.Parameter(torch.zeros(width, num_classes)) for name, width in widths.items()}
        )

    def fit(self, features: Features, labels: Tensor) -> None:
        """Fit the scaling and the prototypes to the training pixels."""
        for name, standardiser in self.standardisers.items():
            assert isinstance(standardiser, Standardiser)
            standardiser.fit(features[name])
        if self.jaccard:
            self.jaccard.fit(features["moments"], labels)

    def states(self, features: Features) -> Tensor:
        """What the DQN sees of each pixel."""
        parts = {key: features[key] for key in STATE_PARTS if key in features}
        if "context" in self.standardisers:
            parts["context"] = self.standardisers["context"](parts["context"])
        return torch.cat([*parts.values()], dim=-1)

    def combine(self, features: Features, values: Tensor) -> Tensor:
        """Eq. 33 and 39, given the DQN's ``(N, num_classes)`` action values."""
        values = values - values.mean(-1, keepdim=True)
        # The last term is the only path from the spectrum, and weighs 1/64 at g = 0.5. Its
        # projection is stored as a correction to the one that passes the values through whole.
        logits = VALUE_TO_LOGIT * values
        for name, projection in self.projections.items():
            if name != "decision":
                term = self.standardisers[name](features[name])
            elif self.jaccard:
                term = torch.cat([self.jaccard(features["moments"]), values], dim=-1)
            else:
                term = values
            logits = logits + self.weights[name] * (term @ projection)
        return logits

    def forward(self, features: Features) -> Tensor:
        return self.combine(features, self.dqn(self.states(features)).mean(0))
