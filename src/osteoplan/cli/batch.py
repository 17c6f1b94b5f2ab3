"""`osteoplan batch shoulder` and `osteoplan batch spine`."""

import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter, validators

from osteoplan.batch.cases import Job
from osteoplan.batch.run import run_batch
from osteoplan.batch.summary import INDEX, SUMMARY
from osteoplan.batch.work import Outcome
from osteoplan.cli.console import say, tell
from osteoplan.cli.options import CaseOptions
from osteoplan.cli.shoulder_options import AS_FOUND, ShoulderOptions


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class BatchOptions(CaseOptions):
    """Options of a batch.

    Args:
        jobs: How many cases to run at once. Default: one for each core.
        scheduler: The address of a Dask scheduler, to run on its workers.
    """

    jobs: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None
    scheduler: str | None = None


DEFAULTS = BatchOptions()


def shoulder(
    inputs: list[Path], /, *, wanted: ShoulderOptions = AS_FOUND, options: BatchOptions = DEFAULTS
) -> int:
    """Plan the shoulders of a whole cohort.

    Args:
        inputs: Scans, masks and meshes, folders of them, or a table of cases.
    """
    return _run("shoulder", inputs, options, **vars(wanted))


def spine(
    inputs: list[Path],
    /,
    *,
    view: Literal["front", "back"] | None = None,
    pixel_mm: float | None = None,
    options: BatchOptions = DEFAULTS,
) -> int:
    """Measure the spines of a whole cohort.

    Args:
        inputs: Films or landmark files, folders of them, or a table of cases with their bends.
        view: front if the patient's left is on the image's right, back if not.
        pixel_mm: The size of a pixel.
    """
    return _run("spine", inputs, options, view=view, pixel_mm=pixel_mm)


def _run(job: Job, inputs: list[Path], options: BatchOptions, **job_options: Any) -> int:
    folder = options.folder(inputs[0])
    outcomes = run_batch(
        job,
        inputs,
        folder,
        jobs=options.jobs,
        scheduler=options.scheduler,
        report=not options.no_report,
        progress=_Progress(),
        case_id=options.case_id,
        models=options.models,
        **job_options,
    )
    count = Counter(outcome.status for outcome in outcomes)
    say(f"{count['done']} measured, {count['kept']} already up to date, {count['failed']} failed.")
    say(f"Wrote {folder / SUMMARY} and {folder / INDEX}")
    return int(count["failed"] > 0)


class _Progress:
    """Tells of every failure and of the last case, and otherwise of one case a second."""

    def __init__(self) -> None:
        self._next_s = 0.0

    def __call__(self, outcome: Outcome, count: int, total: int) -> None:
        if outcome.status == "failed" or count == total or time.monotonic() > self._next_s:
            self._next_s = time.monotonic() + 1
            words = f"{outcome.case.name}: {outcome.status}. {outcome.message}"
            tell(f"[{count}/{total}] {words.strip()}")
