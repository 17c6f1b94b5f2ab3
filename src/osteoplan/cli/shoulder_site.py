"""`osteoplan evaluate shoulder` and `osteoplan train shoulder`: a site's own labelled scans."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from osteoplan.cli.console import say, say_table, tell
from osteoplan.errors import Refusal
from osteoplan.io.atomic import write_atomic
from osteoplan.io.margins import read_labels
from osteoplan.report.shoulder import scores
from osteoplan.shoulder.labelled import Labelled
from osteoplan.shoulder.models import Models
from osteoplan.training.site import adapted_atlas, held_out, recalibrated

OUTPUT = Parameter(name=("--output", "-o"))


def evaluate(
    table: Path,
    /,
    *,
    folds: int | None = None,
    models: Path | None = None,
    output: Annotated[Path | None, OUTPUT] = None,
) -> None:
    """Score the plane against a site's margin points.

    Args:
        table: The columns scan, patient, side and margin.
        folds: Adapt to all folds but one and test on that, in turn, split by patient.
        models: A site's models. Score them only on patients that they were not trained on.
        output: A folder for scores.html, with the plots.
    """
    cases, notes = _measure(table, models)
    if folds is None:
        scored = [(0, case.errors(case.fit.plane)) for case in cases]
    else:
        scored = held_out(cases, folds)
        notes.append("Each fold was scored after adapting the margin to the other folds.")
    say_table(scores.HEADER, scores.rows(scored))
    for note in notes:
        say(f"- {note}")
    if output:
        write_atomic(output / "scores.html", scores.render(scored, notes))
        tell(f"Wrote {output / 'scores.html'}")


def train(table: Path, /, *, output: Annotated[Path, OUTPUT]) -> None:
    """Move the margin to where a site's surgeons put it, and recalibrate the uncertainty.

    Args:
        table: The columns scan, patient, side and margin.
        output: The folder to give to --models afterwards.
    """
    cases, notes = _measure(table, None)
    errors = recalibrated(Models().errors, cases)
    write_atomic(output / "atlas.npz", adapted_atlas(cases).to_bytes())
    write_atomic(output / "uncertainty.json", errors.model_dump_json(indent=1) + "\n")
    for note in notes:
        say(f"- {note}")
    say(f"Adapted to {len(cases)} shoulders. Use it with --models {output}")


def _measure(table: Path, models: Path | None) -> tuple[list[Labelled], list[str]]:
    labels, cases, notes = read_labels(table), [], []
    for number, label in enumerate(labels, 1):
        tell(f"Measuring {number} of {len(labels)}...")
        try:
            cases.append(Labelled.measure(label, models))
        except Refusal as refusal:
            notes.append(f"{label.place} was refused and is left out. {refusal}")
    if not cases:
        raise Refusal(f"No shoulder could be measured. {notes[0]}")
    return cases, notes
