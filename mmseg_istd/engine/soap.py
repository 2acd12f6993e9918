"""The SOAP optimiser (Vyas et al., ICLR 2025)."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from mmseg.registry import OPTIMIZERS
from torch import Tensor

# A kernel with more inputs than this has its channels and its taps rotated separately.
_MAX_JOINT_INPUTS = 300
# The first bases rest on one batch, so they are renewed at each of these steps.
_SETTLING_STEPS = 10


@OPTIMIZERS.register_module()
class SOAP(torch.optim.Optimizer):
    r"""AdamW in the eigenvectors of each weight's gradient covariance, as Shampoo estimates it.

    For a gradient :math:`G`, running means of :math:`G G^T` and :math:`G^T G` have eigenvectors
    :math:`Q_L` and :math:`Q_R`. Adam sees :math:`Q_L^T G Q_R`, and its step is rotated back.
    Neighbouring pixels are nearly equal, so the directions that matter to a small target are those
    in which plain Adam hardly moves. Vectors, such as biases, get plain Adam and no decay.

    Args:
        params: Parameters or their groups.
        lr: Learning rate.
        betas: Decay of the gradient's mean, and of its squares and covariances.
        eps: Added to Adam's denominator.
        weight_decay: Decoupled, as in AdamW.
        basis_interval: Steps between two updates of the eigenvectors.
    """

    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        betas: tuple[float, float] = (0.95, 0.99),
        eps: float = 1e-8,
        weight_decay: float = 0.05,
        basis_interval: int = 20,
    ) -> None:
        settings = dict(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay)
        super().__init__(params, dict(settings, basis_interval=basis_interval))

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = None if closure is None else torch.enable_grad()(closure)()
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.grad is not None:
                    self._update(parameter, parameter.grad.reshape(_axes(parameter)), group)
        return loss

    def _update(self, parameter: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state = self.state[parameter]
        if not state:
            # A gradient is diagonal in its own eigenvectors, where Adam would blow up the rounding
            # errors beside the diagonal. So the first one only sets the bases.
            covariances = _covariances(gradient)
            bases = [torch.linalg.eigh(matrix.double())[1].flip(1) for matrix in covariances]
            state.update(
                steps=0,
                mean=torch.zeros_like(gradient),
                square=torch.zeros_like(gradient),
                covariances=covariances,
                bases=[basis.to(gradient.dtype) for basis in bases],
            )
            return
        steps = state["steps"] = state["steps"] + 1
        mean_decay, square_decay = group["betas"]
        rotated = _rotate(gradient, state["bases"])
        state["mean"].lerp_(rotated, 1 - mean_decay)
        state["square"].lerp_(rotated.square(), 1 - square_decay)
        direction = state["mean"] / state["square"].sqrt().add_(group["eps"])
        inverses = [basis.T for basis in state["bases"]]
        if parameter.ndim > 1:
            parameter.mul_(1 - group["lr"] * group["weight_decay"])
        size = group["lr"] * (1 - square_decay**steps) ** 0.5 / (1 - mean_decay**steps)
        parameter.sub_(_rotate(direction, inverses).reshape(parameter.shape), alpha=size)

        for running, latest in zip(state["covariances"], _covariances(gradient), strict=True):
            running.lerp_(latest, 1 - square_decay)
        if steps < _SETTLING_STEPS or steps % group["basis_interval"] == 0:
            mean = _rotate(state["mean"], inverses)
            _renew_bases(state)
            state["mean"] = _rotate(mean, state["bases"])


def _axes(parameter: Tensor) -> tuple[int, ...]:
    """Return the shape in which a parameter is rotated, one basis an axis."""
    if parameter.ndim < 2 or parameter.numel() in parameter.shape:
        return (parameter.numel(),)
    outputs, channels = parameter.shape[:2]
    inputs = parameter.numel() // outputs
    if inputs <= _MAX_JOINT_INPUTS or inputs == channels:
        return outputs, inputs
    return outputs, channels, inputs // channels


def _covariances(gradient: Tensor) -> list[Tensor]:
    if gradient.ndim == 1:
        return []
    rows = (gradient.transpose(0, axis).flatten(1) for axis in range(gradient.ndim))
    return [row @ row.T for row in rows]


def _rotate(tensor: Tensor, bases: Sequence[Tensor]) -> Tensor:
    # Each product moves the first axis to the end, so a full round restores their order.
    shape = tensor.shape
    for basis in bases:
        tensor = tensor.reshape(len(basis), -1).T @ basis
    return tensor.reshape(shape)


def _renew_bases(state: dict[str, Any]) -> None:
    """Take one step of orthogonal iteration, with Adam's squares following their vectors."""
    for axis, basis in enumerate(state["bases"]):
        image = state["covariances"][axis] @ basis
        order = (basis * image).sum(0).argsort(descending=True)
        state["square"] = state["square"].index_select(axis, order)
        state["bases"][axis] = torch.linalg.qr(image[:, order])[0]
