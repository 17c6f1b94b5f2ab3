"""The plans under a folder, with the most doubtful first."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from osteoplan.errors import InputError, OsteoplanError
from osteoplan.io.failures import explain
from osteoplan.outputs import PLAN, RECORD
from osteoplan.plan.shoulder import ShoulderPlan
from osteoplan.plan.spine import SpinePlan
from osteoplan.report.page import number
from osteoplan.review.case import Case

# How the jobs word a note that calls for a look, as against one that explains a missing value.
CAUTION = re.compile(r"\bcheck\b|bridged|put in order|left out|osteophyte|\bworn\b", re.I)
NORMAL_DEG_PER_CAUTION = 5.0  # a 90% bound of this size weighs as much as one such note


@dataclass(frozen=True)
class Entry:
    """A row of the worklist."""

    id: str
    name: str
    case_id: str | None = None
    summary: str = ""
    status: str = "unreadable"
    comment: str = ""
    doubt: float = 100.0
    reasons: list[str] = field(default_factory=list)


def find_cases(root: Path) -> dict[str, Case]:
    """Each folder with a plan at any depth, by its id. Links are not followed.

    Raises:
        InputError: If there is none.
    """
    root, cases = root.resolve(), {}
    for name, folders, files in os.walk(root):
        folder = Path(name)
        if PLAN in files:
            case = Case(
                folder, root.name if folder == root else folder.relative_to(root).as_posix()
            )
            cases[case.id] = case
        superseded = (".", "reviewed-") if RECORD in files else "."
        folders[:] = sorted(name for name in folders if not name.startswith(superseded))
    if not cases:
        raise InputError(f"{root} holds no plan. Give the folder that a job or a batch wrote.")
    return cases


def worklist(cases: dict[str, Case]) -> list[Entry]:
    """The cases that await a verdict, then the others; each by falling doubt."""
    entries = map(_entry, cases.values())
    return sorted(entries, key=lambda e: (e.status in ("accepted", "rejected"), -e.doubt))


def _entry(case: Case) -> Entry:
    name = case.name.encode(errors="replace").decode()
    try:
        plan = case.plan()
        saved = case.correction_of(plan)
    except (OsteoplanError, OSError) as error:
        return Entry(case.id, name, reasons=[explain(error)])
    if isinstance(plan, ShoulderPlan):
        doubts = list(_shoulder_doubts(plan))
        parts = [f"{s.side} humerus" for s in plan.shoulders]
    else:
        doubts = list(_spine_doubts(plan))
        parts = [f"{c.upper}–{c.lower} {number(c.cobb_deg, 0, '°')}" for c in plan.curves]
    try:
        case.origin()
    except InputError as error:
        doubts.append((1, str(error)))
    status = "to review"
    if saved:
        status = (saved.verdict or "saved") if case.is_reviewed else "run again since review"
    return Entry(
        case.id,
        name,
        plan.case_id,
        f"{plan.kind.capitalize()}: {', '.join(parts) or 'no curve'}",
        status,
        saved.comment if saved else "",
        sum(weight for weight, _ in doubts),
        [reason for _, reason in sorted(doubts, reverse=True)],
    )


def _shoulder_doubts(plan: ShoulderPlan) -> Iterator[tuple[float, str]]:
    for refused in plan.refused:
        yield 1, f"{(refused.side or 'one').capitalize()} not measured: {refused.reason}"
    for shoulder in plan.shoulders:
        side = shoulder.side.capitalize()
        yield from ((1, f"{side}: {note}") for note in shoulder.notes if CAUTION.search(note))
    if bound := max(shoulder.uncertainty.normal_deg or 0 for shoulder in plan.shoulders):
        yield bound / NORMAL_DEG_PER_CAUTION, f"The plane is uncertain by {bound:.1f}°."


def _spine_doubts(plan: SpinePlan) -> Iterator[tuple[float, str]]:
    yield from ((1, note) for note in plan.notes if CAUTION.search(note))
    if doubtful := sum(vertebra.doubtful for vertebra in plan.vertebrae):
        yield doubtful / 4, f"Doubtful outlines: {doubtful}."
    if plan.sides == "image":
        yield 0.5, "The patient's side is not known."
    if plan.lenke and not plan.lenke.measured:
        yield 1 - plan.lenke.probabilities[str(plan.lenke.type)], f"{plan.lenke.summary}."
