"""The options of every command that trains a network."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from osteoplan.cli.console import log

if TYPE_CHECKING:
    from osteoplan.training.loop import Task, Trainer

Output = Annotated[Path, Parameter(name=("--output", "-o"))]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Training:
    """Where and how to train.

    Args:
        output: The folder for the models and their checkpoints. A rerun resumes.
        seed: Decides the training pictures, the first weights and every batch.
        device: Where PyTorch runs, such as cpu or cuda.
        bfloat16: Compute in it. That is faster on a processor that has it, and else far slower.
    """

    output: Output
    seed: int = 0
    device: str = "cpu"
    bfloat16: bool = False

    @property
    def trainer(self) -> "Trainer":
        """It needs PyTorch, and tells of its progress on standard error."""
        from osteoplan.training.loop import Trainer

        return Trainer(self.output, self.seed, self.device, log, self.bfloat16)

    def run(self, task: "Task", steps: int) -> None:
        """Train one network."""
        from osteoplan.training.loop import Schedule

        self.trainer.run(task, Schedule(steps))
