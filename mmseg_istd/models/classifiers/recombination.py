"""New training states for a branch that sees several modalities."""

import torch
from torch import Tensor


class Recombination:
    """Give a pixel the other modalities of random pixels of its class.

    With labels from few places, a network otherwise learns which spectrum came with which height.

    Args:
        labels: ``(P,)`` class indices of the training pixels.
        owners: ``(channels,)``, the modality that each channel of a state describes.
        share: The chance that a modality after the first comes from another pixel.
    """

    def __init__(self, labels: Tensor, owners: Tensor, share: float) -> None:
        self.owners, self.share, self.modalities = owners, share, int(owners.max()) + 1
        self.by_class = labels.argsort(stable=True)
        counts = labels.bincount()
        self.class_starts, self.class_sizes = (counts.cumsum(0) - counts)[labels], counts[labels]

    def __call__(self, pixels: Tensor, states: Tensor, visible: Tensor) -> tuple[Tensor, Tensor]:
        """Return ``(N, channels)`` states, and ``(members, N)`` who may see all their sources."""
        place, chance = torch.rand(2, len(pixels), self.modalities - 1, device=pixels.device)
        offsets = (place * self.class_sizes[pixels, None]).long()
        donors = self.by_class[self.class_starts[pixels, None] + offsets]
        sources = torch.column_stack([pixels, donors.where(chance < self.share, pixels[:, None])])
        return states.gather(0, sources[:, self.owners]), visible[:, sources].all(-1)
