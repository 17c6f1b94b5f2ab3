"""`osteoplan shoulder`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from osteoplan.cli.console import tell
from osteoplan.cli.options import DEFAULTS, Options
from osteoplan.outputs import Origin, plan_folder, write_plan
from osteoplan.plan.shoulder import Shoulder, Side
from osteoplan.shoulder.api import study_shoulder
from osteoplan.shoulder.resect import CutRequest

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
    side: Side | None = None,
    method: Literal["atlas"] = "atlas",
    inclination: float | None = None,
    retroversion: float | None = None,
    turn: float | None = None,
    depth: float | None = None,
    heads: Path | None = None,
    series: str | None = None,
    unit: Literal["mm", "cm", "m", "in"] | None = None,
    options: Options = DEFAULTS,
) -> None:
    """Plan the humeral cut from a CT, a mask or a mesh.

    Args:
        source: A DICOM folder, zip or file; NIfTI, NRRD or MetaImage; or STL, PLY or OBJ.
        side: Measure this side only.
        method: How the plane is found.
        inclination: Cut at this neck-shaft angle, in degrees.
        retroversion: Cut at this many degrees to the epicondylar axis. Needs the elbow.
        turn: Cut this many degrees more retroverted than the native head. Needs no elbow.
        depth: Cut this many mm below the top of the head, along the cut's normal.
        heads: A table of prosthetic heads to rank, in place of the generic sizes.
        series: The DICOM series, mask label or mesh piece, where there are several.
        unit: A mesh's unit, if its size is not to decide.
    """
    with plan_folder(options.folder(source)) as folder:
        tell("Measuring...")
        cut = {
            "inclination": inclination,
            "retroversion": retroversion,
            "turn": turn,
            "depth": depth,
        }
        reading: dict[str, Any] = {"side": side, "heads": heads, "series": series, "unit": unit}
        reading |= {"case_id": options.case_id, "models": options.models}
        study = study_shoulder(source, cut=CutRequest(*cut.values()), **reading)
        files = {}
        if not options.no_report:
            from osteoplan.report import shoulder as report

            files = report.files(study)
        write_plan(folder, study.plan, files, origin=Origin(source, reading | cut))
    plan = study.plan
    notes = [f"{(r.side or 'one').capitalize()} NOT measured: {r.reason}" for r in plan.refused]
    notes += [f"{s.side.capitalize()}: {note}" for s in plan.shoulders for note in s.notes]
    options.show(plan, folder, HEADER, map(_row, plan.shoulders), notes)


def _row(found: Shoulder) -> list[str | None]:
    sizes = (found.head.radius_mm, found.head.height_mm, found.plane.diameter_mm)
    angles = (found.inclination_deg, found.retroversion_deg)
    return [
        found.side,
        *(f"{size:.1f} mm" for size in sizes),
        *(None if angle is None else f"{angle:.1f}°" for angle in angles),
        f"{found.cut.depth_mm:.1f} mm",
        found.prosthetic_heads[0].name,
    ]
