"""One plan's folder, as a review reads and writes it."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from osteoplan import outputs
from osteoplan.errors import InputError, OsteoplanError
from osteoplan.io.atomic import write_atomic
from osteoplan.io.failures import parsing
from osteoplan.outputs import AUTOMATIC, CORRECTION, PLAN, REPORT, Origin
from osteoplan.plan.cascade import CascadePlan
from osteoplan.plan.correction import Correction, Review
from osteoplan.plan.shoulder import ShoulderPlan
from osteoplan.plan.spine import SpinePlan
from osteoplan.plan.stored import PLANS

AnyPlan = ShoulderPlan | SpinePlan
AUTOMATIC_REPORT = "automatic.html"
RESTORE = "Put it back, or run the job on it again with this folder as -o. Corrections are kept."


class Conflict(OsteoplanError):
    """The folder has changed since the page read it."""


@dataclass(frozen=True)
class Case:
    """A folder that holds a plan, and its name in the worklist."""

    folder: Path
    name: str

    @property
    def id(self) -> str:
        """Stands for the case in addresses, which therefore hold no name and no path."""
        return hashlib.sha256(self.name.encode(errors="surrogateescape")).hexdigest()[:16]

    @property
    def is_reviewed(self) -> bool:
        """Whether plan.json was written by a review, and not by a job."""
        return AUTOMATIC in outputs.read_record(self.folder)[0]

    def read(self, name: str) -> bytes:
        """A file's content, or nothing if it is missing or is a link to somewhere else."""
        path = self.folder / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""

    def revision(self) -> str:
        """Changes with each save, and with each run that gives another result."""
        return hashlib.sha256(self.read(PLAN) + self.read(CORRECTION)).hexdigest()

    def plan(self, automatic: bool = False) -> AnyPlan:
        """The plan that stands or, if `automatic`, the one that the job made."""
        name = AUTOMATIC if automatic and self.is_reviewed else PLAN
        with parsing(name, "a plan that this version can read"):
            plan = PLANS.validate_json(self.read(name))
        if isinstance(plan, CascadePlan):
            raise InputError("A cascade's plan has no margin to correct. Use --method atlas.")
        return plan

    def correction(self) -> Correction | None:
        """The saved review, whichever input it is of."""
        if not (self.folder / CORRECTION).exists():
            return None
        with parsing(CORRECTION, "a correction that this version can read"):
            return Correction.model_validate_json(self.read(CORRECTION))

    def correction_of(self, plan: AnyPlan) -> Correction | None:
        """The saved review, unless the folder has since been used for another input."""
        saved = self.correction()
        return saved if saved and saved.source_sha256 == plan.source.sha256 else None

    def origin(self) -> Origin:
        """The run's input and options.

        Raises:
            InputError: If they were not recorded, or the input is no longer there.
        """
        if (origin := outputs.read_origin(self.folder)) is None:
            raise InputError("The folder does not say where its input is. Run the job again.")
        if not origin.source.exists():
            raise InputError(f"The input has moved from {origin.source}. {RESTORE}")
        return origin

    def checked(self, read_sha256: Callable[[Origin], str], plan: AnyPlan) -> Origin:
        """The origin, if `read_sha256` finds that the input is still that of `plan`."""
        origin = self.origin()
        try:
            if read_sha256(origin) == plan.source.sha256:
                return origin
        except OsteoplanError as error:
            raise InputError(
                f"The input {origin.source} gives no plan now, and may have changed: {error}"
            ) from error
        raise InputError(f"The input {origin.source} has changed since it was planned. {RESTORE}")

    def save(
        self, review: Review, plan: AnyPlan, files: Mapping[str, bytes | str], revision: str
    ) -> str:
        """Write a review with its plan, report and exports, and return the new revision.

        Raises:
            Conflict: If the folder is no longer at `revision`.
        """
        saved = datetime.now(UTC).replace(microsecond=0)
        correction = Correction(**dict(review), source_sha256=plan.source.sha256, saved=saved)
        with FileLock(self.folder / ".review.lock"):
            if self.revision() != revision:
                raise Conflict(
                    "Not saved: another tab or another run has changed this plan since you "
                    "opened it. Reload the page to see it as it is now."
                )
            kept = {AUTOMATIC: PLAN, AUTOMATIC_REPORT: REPORT}
            contents = {new: self.read(new if self.is_reviewed else kept[new]) for new in kept}
            files = {**files, **{name: content for name, content in contents.items() if content}}
            _, stamp = outputs.read_record(self.folder)
            outputs.write_plan(self.folder, plan, files, stamp, outputs.read_origin(self.folder))
            if self.correction_of(plan) is None:
                outputs.keep(self.folder / CORRECTION)  # of another input
            write_atomic(self.folder / CORRECTION, correction.model_dump_json(indent=1) + "\n")
            return self.revision()
