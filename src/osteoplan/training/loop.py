"""Seeded, resumable training, and export to ONNX."""

import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from osteoplan.errors import InputError
from osteoplan.geometry.arrays import Array
from osteoplan.io.atomic import write_atomic

Progress = Callable[[int, float], None]  # steps done, and their recent mean loss


@dataclass(frozen=True)
class Task:
    """What to learn. A batch is the input followed by whatever `loss` needs beside the output."""

    name: str
    network: Callable[[], nn.Module]
    batch: Callable[[np.random.Generator], Sequence[Array]]
    loss: Callable[..., Tensor]


@dataclass(frozen=True)
class Schedule:
    """How long and where to train."""

    steps: int
    seed: int = 0
    device: str = "cpu"
    rate: float = 4e-3
    checkpoint_steps: int = 50

    def rate_at(self, step: int) -> float:
        """A short warm-up, a plateau, and a linear fall over the last 60%."""
        return self.rate * min((step + 1) / min(30, self.steps), 1, (1 - step / self.steps) / 0.6)


def stacked(samples: Iterable[Sequence[Array]]) -> list[Array]:
    """A batch from samples: each of their parts, stacked along a new first axis."""
    return [np.stack(part) for part in zip(*samples, strict=True)]


def train(task: Task, schedule: Schedule, folder: Path, progress: Progress) -> nn.Module:
    """Train, or go on from the checkpoint in `folder`, and write `<name>.onnx` there.

    Each batch is seeded by its step, so a resumed run ends where an unbroken one would.
    """
    torch.manual_seed(schedule.seed)
    network = task.network().to(schedule.device)
    moments = {
        f"{kind}/{name}": torch.zeros_like(parameter)
        for name, parameter in network.named_parameters()
        for kind in ("mean", "square")
    }
    counters = {"step": torch.tensor(0), "seed": torch.tensor(schedule.seed)}
    state = {**network.state_dict(), **moments, **counters}
    checkpoint = folder / f"{task.name}.safetensors"
    if checkpoint.exists():
        _restore(checkpoint, state)
    losses = []
    for step in range(int(state["step"]), schedule.steps):
        batch = task.batch(np.random.default_rng([schedule.seed, step]))
        image, *truth = (
            torch.as_tensor(a, dtype=torch.float32, device=schedule.device) for a in batch
        )
        layout = torch.channels_last if image.ndim == 4 else torch.channels_last_3d
        # Batches are small, so the last steps learn with the statistics that inference will use.
        network.train(step < max(0.85 * schedule.steps, 200))
        loss = task.loss(network(image.contiguous(memory_format=layout)), *truth)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        _update(network, moments, step, schedule.rate_at(step))
        losses.append(loss.item())
        state["step"] += 1
        if (step + 1) % schedule.checkpoint_steps == 0 or step + 1 == schedule.steps:
            write_atomic(checkpoint, safetensors.torch.save(state))
            progress(step + 1, float(np.mean(losses)))
            losses.clear()
    example = task.batch(np.random.default_rng(schedule.seed))[0][:1]
    export(network.cpu().eval(), example, folder / f"{task.name}.onnx")
    return network


def export(network: nn.Module, example: Array, path: Path) -> None:
    """Write a network as ONNX, for inputs of any batch size and extent."""
    free = {axis: f"size{axis}" for axis in range(example.ndim) if axis != 1}
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but the newer one stores source paths in the model.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network,
            (torch.as_tensor(example, dtype=torch.float32),),
            buffer,  # type: ignore[arg-type]
            dynamo=False,
            input_names=["image"],
            output_names=["output"],
            dynamic_axes={"image": free, "output": free},
        )
    write_atomic(path, buffer.getvalue())


def _restore(checkpoint: Path, state: dict[str, Tensor]) -> None:
    stored = safetensors.torch.load_file(checkpoint)
    shapes = [{name: value.shape for name, value in s.items()} for s in (stored, state)]
    if shapes[0] != shapes[1] or stored["seed"] != state["seed"]:
        raise InputError(f"{checkpoint} is of another network or seed. Train into a new folder.")
    for name, value in state.items():
        value.copy_(stored[name])


@torch.no_grad()
def _update(network: nn.Module, moments: dict[str, Tensor], step: int, rate: float) -> None:
    """Muon (Jordan et al. 2024) for the hidden convolutions, Adam for the rest."""
    for name, parameter in network.named_parameters():
        gradient = parameter.grad
        if gradient is None:
            continue
        mean = moments[f"mean/{name}"].lerp_(gradient, 0.1)
        if parameter.ndim > 1 and not name.startswith("head"):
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
