"""The shoulder's report and exports."""

from osteoplan.outputs import REPORT
from osteoplan.report.shoulder.exports import exports
from osteoplan.report.shoulder.page import render
from osteoplan.shoulder.api import ShoulderStudy


def files(study: ShoulderStudy) -> dict[str, bytes | str]:
    """Every file of a plan's folder but plan.json, by name."""
    return {REPORT: render(study), **exports(study)}
