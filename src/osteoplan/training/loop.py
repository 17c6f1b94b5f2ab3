"""Seeded, resumable training."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from osteoplan.geometry.arrays import Array
from osteoplan.training.checkpoint import Checkpoint
from osteoplan.training.export import export
from osteoplan.training.optimiser import optimisers

Progress = Callable[[int, float], None]  # steps done, and their recent mean loss
ECHO_STEPS = 1000  # how long a batch is kept, to be shown again


@dataclass(frozen=True)
class Task:
    """What to learn. A batch is the input followed by whatever `loss` needs beside the output."""

    name: str
    network: Callable[[], nn.Module]
    batch: Callable[[np.random.Generator], Sequence[Array]]
    loss: Callable[..., Tensor]
    fingerprint: str = ""  # of the data and options; no checkpoint with another is resumed
    echoes: int = 0  # earlier batches that join each new one, where making one is the slow part


@dataclass(frozen=True)
class Schedule:
    """How long and where to train."""

    steps: int
    seed: int = 0
    device: str = "cpu"
    rate: float = 4e-3
    checkpoint_steps: int = 50
    decay: float | None = None  # if given: Adam alone, its rate falling by this factor in all
    frozen: bool = False  # keep the batch statistics that the network starts with
    bfloat16: bool = False  # compute the network in it

    def rate_at(self, step: int) -> float:
        """An exponential fall; or a warm-up, a plateau, and a linear fall over the last 60%."""
        if self.decay is not None:
            return self.rate * self.decay ** (step / self.steps)
        return self.rate * min((step + 1) / min(30, self.steps), 1, (1 - step / self.steps) / 0.6)


@dataclass(frozen=True)
class Trainer:
    """What the networks of one run share."""

    folder: Path
    seed: int = 0
    device: str = "cpu"
    log: Callable[[str], None] = lambda _: None
    bfloat16: bool = False

    def within(self, name: str) -> Self:
        """The same run, in a folder inside its own."""
        return replace(self, folder=self.folder / name)

    def run(self, task: Task, schedule: Schedule) -> nn.Module:
        """Train, and log the progress."""

        def progress(step: int, loss: float) -> None:
            self.log(f"{task.name}, step {step} of {schedule.steps}: loss {loss:.4f}")

        own = replace(schedule, seed=self.seed, device=self.device, bfloat16=self.bfloat16)
        network = train(task, own, self.folder, progress)
        self.log(f"Wrote {self.folder / task.name}.onnx")
        return network


def stacked(samples: Iterable[Sequence[Array]]) -> list[Array]:
    """A batch from samples: each of their parts, stacked along a new first axis."""
    return [np.stack(part) for part in zip(*samples, strict=True)]


def train(task: Task, schedule: Schedule, folder: Path, progress: Progress) -> nn.Module:
    """Train, or go on from the checkpoint in `folder`, and write `<name>.onnx` there.

    Each batch is seeded by its step, so a resumed run ends where an unbroken one would.
    """
    torch.manual_seed(schedule.seed)
    torch.set_flush_denormal(True)  # tiny gradients can slow a CPU severalfold
    network = task.network().to(schedule.device)
    steppers = optimisers(network, muon=schedule.decay is None)
    options = replace(schedule, device="", checkpoint_steps=0)
    run = f"{task.fingerprint} {options}"
    checkpoint = Checkpoint(folder / f"{task.name}.safetensors", run, network, steppers)
    losses = []
    for step, batch in _batches(task, schedule.seed, range(checkpoint.restore(), schedule.steps)):
        image, *truth = (
            torch.as_tensor(a, dtype=torch.float32, device=schedule.device) for a in batch
        )
        layout = torch.channels_last if image.ndim == 4 else torch.channels_last_3d
        # Batches are small, so the last steps learn with the statistics that inference will use.
        network.train(not schedule.frozen and step < max(0.85 * schedule.steps, 200))
        with torch.autocast(image.device.type, torch.bfloat16, schedule.bfloat16):
            output = network(image.contiguous(memory_format=layout))
        loss = task.loss(output.float(), *truth)
        network.zero_grad()
        loss.backward()
        # A step that overflows would spoil every weight, and the checkpoint with them.
        if nn.utils.clip_grad_norm_(network.parameters(), 2.0).isfinite():
            for optimiser in steppers:
                optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
                optimiser.step()
        losses.append(loss.item())
        if (step + 1) % schedule.checkpoint_steps == 0 or step + 1 == schedule.steps:
            checkpoint.save(step + 1)
            progress(step + 1, float(np.mean(losses)))
            losses.clear()
    example = task.batch(np.random.default_rng(schedule.seed))[0][:1]
    export(network.cpu().eval(), example, folder / f"{task.name}.onnx")
    return network


def _batches(task: Task, seed: int, steps: range) -> Iterator[tuple[int, Sequence[Array]]]:
    """Each step with its own batch, which its echoes join."""
    kept: dict[int, Sequence[Array]] = {}
    span = ECHO_STEPS if task.echoes else 0
    for step in steps:
        rng = np.random.default_rng([seed, step, 1])
        numbers = [step, *rng.integers(max(step - span, 0), step + 1, task.echoes).tolist()]
        for number in set(numbers) - kept.keys():
            kept[number] = task.batch(np.random.default_rng([seed, number]))
        yield step, [np.concatenate(p) for p in zip(*map(kept.__getitem__, numbers), strict=True)]
        kept.pop(step - span, None)
