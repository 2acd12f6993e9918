"""The labelled pixels that a classifier trains on, and the losses of a batch of them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.models.classifiers.jdqn import JDQN, STATE_PARTS, Features
from mmseg_istd.models.classifiers.recombination import Recombination

_FOLD_BLOCK, _RUNS_PER_FOLD = 16, 3


class TrainingPixels:
    """Everything about the labelled pixels that stays the same from step to step.

    Args:
        label_map: ``(H, W)`` class indices, negative where unlabelled.
        labels: Those of its labelled pixels, in row-major order.
        features: Each branch's features at these pixels.
        recombination: The share for the last branch, which joins the features of the others.
    """

    def __init__(
        self,
        label_map: np.ndarray,
        labels: Tensor,
        branches: Sequence[JDQN],
        features: Sequence[Features],
        recombination: float,
    ) -> None:
        self.label_map, self.labels = label_map, labels
        self.branches, self.features = branches, features
        self.positions = labels.new_tensor(np.flatnonzero(label_map >= 0))
        rarity = labels.bincount()[labels].rsqrt()
        self.stakes = rarity / rarity.mean()
        members = branches[0].dqn.members
        self.folds = labels.new_tensor(spatial_folds(label_map, members))
        allowed = self.folds != torch.arange(members, device=labels.device)[:, None]
        self.visible = [allowed & table["valid"].any(-1) for table in features]
        self.states = [b.states(table) for b, table in zip(branches, features, strict=True)]
        self.recombination = None
        if recombination:
            owners = _state_owners(features[:-1]).to(labels.device)
            self.recombination = Recombination(labels, owners, recombination)

    def losses(self, pixels: Tensor, fusion: nn.Module) -> dict[str, Tensor]:
        """Let each branch learn from the pixels at these row-major positions."""
        rows = torch.searchsorted(self.positions, pixels)
        labels, stakes = self.labels[rows], self.stakes[rows]

        def label_loss(logits: Tensor) -> Tensor:
            return (stakes * F.cross_entropy(logits, labels, reduction="none")).mean()

        q_losses, outputs = [], []
        for branch, table, states, visible in zip(
            self.branches, self.features, self.states, self.visible, strict=True
        ):
            recombine = self.recombination if branch is self.branches[-1] else None
            loss, values = branch.dqn.learn(
                rows, states, self.labels, self.stakes, visible, recombine
            )
            held_out = values[self.folds[rows], torch.arange(len(rows))]
            features = {key: value[rows] for key, value in table.items()}
            q_losses.append(loss)
            outputs.append(branch.combine(features, held_out) * features["valid"].any(-1, True))
        return {
            "loss_dqn": torch.stack(q_losses).sum(),
            "loss_jdqn": torch.stack([label_loss(logits) for logits in outputs]).sum(),
            "loss_fusion": label_loss(fusion(torch.stack(outputs, dim=1).detach())),
        }


def _state_owners(modalities: Sequence[Features]) -> Tensor:
    """The modality that each channel of their joint state describes."""
    owners = [
        torch.full(table[key].shape[1:], index)
        for key in STATE_PARTS
        for index, table in enumerate(modalities)
        if key in table
    ]
    return torch.cat(owners)


def spatial_folds(label_map: np.ndarray, count: int) -> np.ndarray:
    """Number each labelled pixel's fold, in row-major order.

    Each class is cut into runs of neighbouring blocks, so every member still sees every class.
    """
    rows, columns = np.nonzero(label_map >= 0)
    labels = label_map[rows, columns]
    order = np.lexsort((rows // _FOLD_BLOCK, columns // _FOLD_BLOCK))
    folds = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        run = order[labels[order] == label]
        folds[run] = np.arange(len(run)) * count * _RUNS_PER_FOLD // len(run) % count
    return folds
