"""The optimiser. Its state is plain tensors, so that a checkpoint needs no pickle."""

import torch
from torch import Tensor, nn


def new_moments(network: nn.Module) -> dict[str, Tensor]:
    """Each parameter's mean gradient and mean square, at zero."""
    return {
        f"{kind}/{name}": torch.zeros_like(parameter)
        for name, parameter in network.named_parameters()
        for kind in ("mean", "square")
    }


@torch.no_grad()
def update(
    network: nn.Module, moments: dict[str, Tensor], step: int, rate: float, muon: bool
) -> None:
    """One step of Adam or, with `muon`, of Muon (Jordan et al. 2024) for the hidden layers."""
    for name, parameter in network.named_parameters():
        gradient = parameter.grad
        if gradient is None:
            continue
        mean = moments[f"mean/{name}"].lerp_(gradient, 0.1)
        if muon and parameter.ndim > 1 and not name.startswith("head"):
            flat = gradient.lerp(mean, 0.9).flatten(1)
            change = _orthogonal(flat).view(parameter.shape) * 0.2 * max(flat.shape) ** 0.5
            parameter.mul_(1 - 0.05 * rate)
        else:
            square = moments[f"square/{name}"].lerp_(gradient**2, 0.01)
            spread = (square / (1 - 0.99 ** (step + 1))).sqrt() + 1e-8
            change = mean / (1 - 0.9 ** (step + 1)) / spread
        parameter.sub_(change, alpha=rate)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push every singular value toward one, by five Newton-Schulz steps."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = (matrix.T if tall else matrix) / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return (x.T if tall else x).contiguous()
