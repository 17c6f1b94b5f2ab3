"""Gather one humerus's measures, with the reason for each that is missing."""

from collections.abc import Sequence

import numpy as np

from osteoplan.io.scan import BoneSurface, CtScan
from osteoplan.plan import humerus as record
from osteoplan.plan.cut import CutRequest
from osteoplan.plan.notes import Note
from osteoplan.plan.rounding import point, points, rounded
from osteoplan.shoulder.cut_warnings import cut_warnings
from osteoplan.shoulder.humerus.bone import Humerus
from osteoplan.shoulder.humerus.measures import Frame, head_to_tuberosity_mm, widths_mm
from osteoplan.shoulder.humerus.notes import cautions, on_axes
from osteoplan.shoulder.humerus.shaft import SHAFT_BOTTOM, SHAFT_TOP
from osteoplan.shoulder.models import Models
from osteoplan.shoulder.prostheses import Size, rank
from osteoplan.shoulder.resect import plan_cut
from osteoplan.shoulder.uncertainty import ErrorSources

# Sound heads lie up to this far inside their spheres. Past 2 mm, each further millimetre of
# slice or pixel adds a little, as the ripple in thickened real scans does.
WEAR_MM, WEAR_PER_MM = 1.5, 0.15

STREAKS = 2  # they shift whole patches of the surface, so its errors do not average out


def error_sources(humerus: Humerus, data: CtScan | BoneSurface) -> ErrorSources:
    """What bears on this case's error. A mesh or mask is taken to be segmented as well as a CT."""
    resolution, shaft, findings = resolution_of(data), humerus.shaft, humerus.findings
    slice_mm = resolution.slice_mm if resolution else 1.0
    reach = shaft.reach_mm / humerus.head.radius_mm if shaft else SHAFT_BOTTOM
    surface_mm = findings.surface_error_mm or 0.2 + 0.04 * slice_mm
    return ErrorSources(
        slice_mm=slice_mm,
        surface_mm=surface_mm * (STREAKS if findings.metal else 1),
        osteophytes=float(np.sqrt(humerus.osteophytes.mean())),
        departure_mm=humerus.departure_mm,
        unseen=float(1 - humerus.match.seen.mean()) ** 2,
        short_shaft=max(SHAFT_BOTTOM - reach, 0) / (SHAFT_BOTTOM - SHAFT_TOP),
        shaft_deg=shaft.missing_deg if shaft else 0.0,
        rim_unseen=float(np.sqrt(humerus.rim_unseen)),
        contrast=findings.contrast,
        fracture=findings.fracture,
    )


def resolution_of(data: CtScan | BoneSurface) -> record.Resolution | None:
    """The slice thickness and pixel size of a CT or mask; None for a mesh."""
    volume = data.volume if isinstance(data, CtScan) else data.mask
    if volume is None:
        return None
    _, pixel_mm, step_mm = np.sort(volume.spacing_mm)
    slice_mm = data.slice_mm if isinstance(data, CtScan) else step_mm
    return record.Resolution(slice_mm=rounded(slice_mm), pixel_mm=rounded(pixel_mm))


def plan_humerus(
    humerus: Humerus,
    data: CtScan | BoneSurface,
    request: CutRequest,
    sizes: Sequence[Size],
    models: Models,
) -> record.Shoulder:
    """Measure a humerus and plan its cut."""
    plane, frame = humerus.plane, Frame.of(humerus)
    elbow, image = humerus.elbow_mm, data.volume if isinstance(data, CtScan) else None
    cut = plan_cut(humerus, frame, request, image)
    long, short = widths_mm(humerus.margin_mm, plane.normal)
    sources, resolution = error_sources(humerus, data), resolution_of(data)
    automatic = frame is not None and not frame.shaft.placed
    head = _head(humerus, resolution)

    def bound(quantity: str) -> float:
        return rounded(models.errors.bound(quantity, sources))

    shoulder = record.Shoulder(
        side=humerus.fit.side,
        plane=record.MarginalPlane(
            center_mm=point(plane.center_mm),
            normal=point(plane.normal, 7),
            diameter_mm=rounded(plane.diameter_mm),
            tip_mm=point(plane.center_mm + head.height_mm * plane.normal),
            long_diameter_mm=rounded(long),
            short_diameter_mm=rounded(short),
            margin_mm=points(humerus.margin_mm),
        ),
        head=head,
        shaft=None
        if frame is None
        else record.ShaftAxis(
            point_mm=point(frame.shaft.point_mm),
            direction=point(frame.shaft.up, 7),
            reach_mm=rounded(frame.shaft.reach_mm),
            placed=frame.shaft.placed,
        ),
        epicondyles=None
        if elbow is None
        else record.Epicondyles(
            lateral_mm=point(elbow[0]), medial_mm=point(elbow[1]), placed=humerus.elbow_placed
        ),
        inclination_deg=rounded(frame.inclination_deg(plane.normal) if frame else None),
        retroversion_deg=rounded(frame.retroversion_deg(plane.normal) if frame else None),
        offsets=_offsets(humerus, frame) if frame else None,
        head_to_tuberosity_mm=rounded(
            head_to_tuberosity_mm(humerus, frame.shaft.up) if frame else None
        ),
        cut=cut,
        prosthetic_heads=rank(humerus, cut, sizes),
        uncertainty=record.Uncertainty(
            center_mm=bound("center_mm"),
            normal_deg=bound("normal_deg"),
            inclination_deg=bound("inclination_deg") if automatic else None,
            retroversion_deg=bound("retroversion_deg")
            if automatic and elbow is not None and not humerus.elbow_placed
            else None,
        ),
        fit_residual_mm=rounded(humerus.residual_mm),
        resolution=resolution,
    )
    notes = [*cautions(shoulder, humerus), *cut_warnings(shoulder), *on_axes(shoulder)]
    if cut.cancellous_hu is None:
        needed = "a CT" if image is None else "the bone under the cut to be in view"
        notes.append(Note.info("no_density", f"Density needs {needed}."))
    return shoulder.model_copy(update={"coded_notes": tuple(notes)})


def _head(humerus: Humerus, resolution: record.Resolution | None) -> record.Head:
    head = humerus.head
    departures = head.residuals_mm(humerus.joint_mm)
    central = humerus.plane.heights_mm(humerus.joint_mm) > 5  # any head rounds off at its lip
    flattening_mm = rounded(-departures[central].min(initial=0))
    coarsest_mm = max(resolution.slice_mm, resolution.pixel_mm) if resolution else 0
    limit_mm = rounded(WEAR_MM + WEAR_PER_MM * max(coarsest_mm - 2, 0))
    return record.Head(
        center_mm=point(head.center_mm),
        radius_mm=rounded(head.radius_mm),
        height_mm=rounded(head.radius_mm + humerus.plane.heights_mm(head.center_mm).item()),
        departure_rms_mm=rounded(humerus.departure_mm),
        flattening_mm=flattening_mm,
        osteophytes=bool(humerus.osteophytes.max() > 0.5),
        wear_limit_mm=limit_mm,
        worn=flattening_mm > limit_mm,
    )


def _offsets(humerus: Humerus, frame: Frame) -> record.Offsets:
    offset = humerus.head.center_mm - frame.shaft.point_mm
    return record.Offsets(
        medial_mm=rounded(offset @ frame.medial),
        posterior_mm=rounded(offset @ frame.posterior),
        frame="head_normal" if frame.elbow_mm is None else "epicondylar",
    )
