"""Deep Q-learning of a classifier (Eq. 26 to 32).

The state describes a pixel, the action names a class, and the next state is the next pixel.
"""

import copy
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.errors import InputError
from mmseg_istd.models.classifiers.patches import PatchEncoder
from mmseg_istd.models.classifiers.recombination import Recombination

# Turns action values, which span about -1 to 1, into logits.
VALUE_TO_LOGIT = 3.0


class StackedLinear(nn.Module):
    """Independent linear layers in one product: ``(members, N, in) -> (members, N, out)``."""

    def __init__(self, members: int, in_features: int, out_features: int) -> None:
        super().__init__()
        bound = in_features**-0.5
        weight = torch.empty(members, in_features, out_features).uniform_(-bound, bound)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(torch.zeros(members, 1, out_features))

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, inputs.expand(len(self.weight), -1, -1), self.weight)


class ReplayMemory:
    """The latest transitions, as rows of pixel index, next pixel index and each member's action."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.rows: Tensor | None = None

    def push(self, pixels: Tensor, next_pixels: Tensor, actions: Tensor) -> None:
        rows = torch.column_stack([pixels, next_pixels, actions.T])
        self.rows = (rows if self.rows is None else torch.cat([self.rows, rows]))[-self.capacity :]

    def sample(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        assert self.rows is not None, "Push before sampling."
        rows = self.rows[torch.randint(len(self.rows), (count,))]
        return rows[:, 0], rows[:, 1], rows[:, 2:].T


class DeepQNetwork(nn.Module):
    r"""Several small Q-networks that learn side by side, each from its own share of the pixels.

    .. math:: \ell = \big(\rho + \beta \max_w V(u', w; \phi^-) - V(u, w; \phi)\big)^2

    Args:
        members: The number of networks.
        hidden_channels: The widths of their hidden layers.
        state_noise: The deviation of the noise added to replayed states.
        discount: :math:`\beta`. An action does not change which pixel comes next, so it is small.
        target_interval: Steps between copies of the online weights to the target network.
        exploration: The share of random actions at the start and at the end of its decay.
        exploration_steps: The length of that decay.
        replay_capacity: Transitions kept. They are not saved; a resumed run gathers new ones.
        replay_batch: Transitions replayed in a step.
        objective: ``'cross_entropy'`` trains the same networks on the labels, for comparison.
        patch_encoder: Options of :class:`PatchEncoder`, for states that end in a patch.
    """

    steps: Tensor

    def __init__(
        self,
        in_channels: int,
        num_classes: int,
        *,
        members: int = 4,
        hidden_channels: tuple[int, ...] = (96, 96),
        state_noise: float = 0.2,
        discount: float = 0.1,
        target_interval: int = 50,
        exploration: tuple[float, float] = (1.0, 0.5),
        exploration_steps: int = 300,
        replay_capacity: int = 4096,
        replay_batch: int = 128,
        objective: str = "q_learning",
        patch_encoder: dict | None = None,
    ) -> None:
        super().__init__()
        if objective not in ("q_learning", "cross_entropy"):
            raise InputError(f"objective is 'q_learning' or 'cross_entropy', not {objective!r}")
        if members < 2:
            raise InputError("members must be at least 2, so that each can hold pixels out")
        if not 0 <= discount < 1:
            raise InputError(f"discount must be at least 0 and below 1, not {discount}")
        self.members, self.num_classes, self.objective = members, num_classes, objective
        self.state_noise, self.discount = state_noise, discount
        self.target_interval, self.replay_batch = target_interval, replay_batch
        self.exploration, self.exploration_steps = exploration, exploration_steps

        layers: list[nn.Module] = []
        if patch_encoder is not None:
            layers.append(encoder := PatchEncoder(members, **patch_encoder))
            in_channels += encoder.channels - encoder.patch_shape.numel()
        for widths in pairwise((in_channels, *hidden_channels, num_classes)):
            layers += [StackedLinear(members, *widths), nn.ReLU(inplace=True)]
        self.online = nn.Sequential(*layers[:-1])
        self.target = copy.deepcopy(self.online).requires_grad_(False)
        self.replay = ReplayMemory(replay_capacity)
        self.register_buffer("steps", torch.tensor(0))

    @property
    def exploration_rate(self) -> float:
        start, end = self.exploration
        return start + (end - start) * min(int(self.steps) / self.exploration_steps, 1)

    def forward(self, states: Tensor) -> Tensor:
        """Action values: ``(N, in_channels) -> (members, N, num_classes)``."""
        return self.online(states)

    def act(self, values: Tensor) -> Tensor:
        """Choose ε-greedy actions: ``(members, N, num_classes) -> (members, N)``."""
        greedy = values.argmax(-1)
        explore = torch.rand(greedy.shape, device=greedy.device) < self.exploration_rate
        return torch.where(explore, torch.randint_like(greedy, self.num_classes), greedy)

    def learn(
        self,
        pixels: Tensor,
        states: Tensor,
        labels: Tensor,
        stakes: Tensor,
        visible: Tensor,
        recombine: Recombination | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Act on a batch of pixels, remember it, and replay earlier transitions.

        Args:
            pixels: ``(N,)`` indices into the other arguments, which cover all training pixels.
            states: ``(P, in_channels)``.
            labels: ``(P,)`` class indices.
            stakes: ``(P,)``, the reward for the right action and the penalty for a wrong one.
            visible: ``(members, P)``, whether a member may learn from a pixel.
            recombine: Varies the replayed states. It keeps their classes, and so their rewards.

        Returns:
            The loss, and the action values of ``pixels`` without gradient.
        """
        if self.steps % self.target_interval == 0:
            self.target.load_state_dict(self.online.state_dict())
        with torch.no_grad():
            current = self(states[pixels])
        self.replay.push(pixels, pixels.roll(-1), self.act(current))
        self.steps += 1

        replayed, following, actions = self.replay.sample(self.replay_batch)
        truth, stake = labels[replayed], stakes[replayed]
        if recombine:
            inputs, allowed = recombine(replayed, states, visible)
        else:
            inputs, allowed = states[replayed], visible[:, replayed]
        values = self(inputs + self.state_noise * torch.randn_like(inputs))
        if self.objective == "cross_entropy":
            logits = VALUE_TO_LOGIT * values.transpose(1, 2)
            errors = stake * F.cross_entropy(logits, truth.expand_as(actions), reduction="none")
        else:
            rewards = torch.where(actions == truth, stake, -stake)
            goals = rewards + self.discount * self.target(states[following]).amax(-1)
            errors = (goals - values.gather(-1, actions[..., None])[..., 0]) ** 2
        return (errors * allowed).mean(), current
