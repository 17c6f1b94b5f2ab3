"""`osteoplan shoulder`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from osteoplan.cli.console import tell
from osteoplan.cli.options import DEFAULTS, Options
from osteoplan.cli.shoulder_options import AS_FOUND, ShoulderOptions
from osteoplan.outputs import Origin, plan_folder, write_plan
from osteoplan.plan.cascade import CascadeShoulder
from osteoplan.plan.shoulder import Shoulder
from osteoplan.shoulder.api import study_by
from osteoplan.shoulder.resect import with_cut

HEADER = (
    "side",
    "radius",
    "height",
    "neck",
    "inclination",
    "retroversion",
    "cut depth",
    "best head",
)


def shoulder(
    source: Annotated[Path, Parameter(name="INPUT")],
    /,
    *,
    wanted: ShoulderOptions = AS_FOUND,
    series: str | None = None,
    unit: Literal["mm", "cm", "m", "in"] | None = None,
    options: Options = DEFAULTS,
) -> None:
    """Plan the humeral cut from a CT, a mask or a mesh.

    Args:
        source: A DICOM folder, zip or file; NIfTI, NRRD or MetaImage; or STL, PLY or OBJ.
        series: The DICOM series, mask label or mesh piece, where there are several.
        unit: A mesh's unit, if its size is not to decide.
    """
    with plan_folder(options.folder(source)) as folder:
        tell("Measuring...")
        given = {"series": series, "unit": unit, "case_id": options.case_id}
        origin = Origin(source, {**vars(wanted), **given, "models": options.models})
        study = study_by(source, **with_cut(origin.options))
        files = {}
        if not options.no_report:
            from osteoplan.report import shoulder as report

            files = report.files(study)
        write_plan(folder, study.plan, files, origin=origin)
    plan = study.plan
    notes = [f"{(r.side or 'one').capitalize()} NOT measured: {r.reason}" for r in plan.refused]
    notes += [f"{s.side.capitalize()}: {note}" for s in plan.shoulders for note in s.notes]
    options.show(plan, folder, HEADER, map(_row, plan.shoulders), notes)


def _row(found: Shoulder | CascadeShoulder) -> list[str | None]:
    def shown(value: float | None, unit: str) -> str | None:
        return None if value is None else f"{value:.1f}{unit}"

    sizes = (found.head.radius_mm, found.head.height_mm, found.plane.diameter_mm)
    return [
        found.side,
        *(shown(size, " mm") for size in sizes),
        *(shown(angle, "°") for angle in (found.inclination_deg, found.retroversion_deg)),
        shown(found.cut.depth_mm if found.cut else None, " mm"),
        found.prosthetic_heads[0].name if found.prosthetic_heads else None,
    ]
