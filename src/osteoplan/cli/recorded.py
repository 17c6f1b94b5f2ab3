"""The two jobs as commands, each of which records its input and options for a later review."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any

from osteoplan.cli.options import DEFAULTS
from osteoplan.outputs import PLAN, Origin, write_origin


def __getattr__(job: str) -> Callable[..., None]:
    """The command `shoulder` or `spine`. Only the one that is asked for is imported."""
    if job not in ("shoulder", "spine"):
        raise AttributeError(job)
    command = getattr(import_module(f"osteoplan.cli.{job}"), job)

    @wraps(command)
    def recorded(source: Path, /, **given: Any) -> None:
        options: dict[str, Any] = {}
        for name, value in given.items():
            options |= vars(value) if is_dataclass(value) else {name: value}
        folder = given.get("options", DEFAULTS).folder(source)
        try:
            command(source, **given)
        finally:  # a job that fails leaves no plan, but printing can fail after one is written
            if (folder / PLAN).exists():
                write_origin(folder, Origin(source, options))

    return recorded
