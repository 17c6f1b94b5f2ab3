"""`osteoplan demo`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from osteoplan.cli.console import say, tell
from osteoplan.outputs import REPORT, plan_folder, write_plan
from osteoplan.phantom.example import example_scan
from osteoplan.report import shoulder as shoulder_report
from osteoplan.report import spine as spine_report
from osteoplan.shoulder.api import study_shoulder
from osteoplan.spine.api import plan_spine
from osteoplan.spine.example import example_spine


def demo(
    *, output: Annotated[Path, Parameter(name=("--output", "-o"))] = Path("osteoplan-demo")
) -> None:
    """Run both jobs on bundled synthetic examples.

    Args:
        output: The folder that gets `shoulder/` and `spine/`.
    """
    tell("Planning a shoulder, on a CT rendered from the atlas...")
    with plan_folder(output / "shoulder") as folder:
        study = study_shoulder(example_scan(), case_id="Demo: synthetic shoulder")
        write_plan(folder, study.plan, shoulder_report.files(study))
    tell("Measuring a simulated spine...")
    with plan_folder(output / "spine") as folder:
        plan = plan_spine(example_spine(), case_id="Demo: simulated spine")
        write_plan(folder, plan, {REPORT: spine_report.render(plan)})
    say("Open these in a browser:")
    for job in ("shoulder", "spine"):
        say(f"  {(output / job / REPORT).resolve()}")
