"""Find and fit every humerus in a CT: locate, segment, fit, refine, and check."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from osteoplan.anatomy import Side
from osteoplan.errors import Refusal
from osteoplan.geometry.arrays import Array
from osteoplan.geometry.mesh import Mesh
from osteoplan.geometry.shapes import Sphere
from osteoplan.geometry.surface import Surface
from osteoplan.io.scan import CtScan
from osteoplan.shoulder.ct.canal import shaft_wall
from osteoplan.shoulder.ct.checks import (
    PROSTHESIS,
    check_surface,
    check_whole,
    holds_metal,
    holds_prosthesis,
    why_hidden,
)
from osteoplan.shoulder.ct.field_of_view import FieldOfView, immersed, is_dry
from osteoplan.shoulder.ct.fracture import fracture_signs
from osteoplan.shoulder.ct.laterality import check_laterality, side_by_axis, side_by_place
from osteoplan.shoulder.ct.locate import Candidate, locate, overview
from osteoplan.shoulder.ct.refine import Refined, refine
from osteoplan.shoulder.ct.segment import STEP_MM, Tile, assemble, follow, isosurface
from osteoplan.shoulder.humerus import checks
from osteoplan.shoulder.humerus.bone import Findings, HeadRefusal, Humerus, NotHumerus
from osteoplan.shoulder.humerus.measures import with_axes
from osteoplan.shoulder.humerus.pose import find_ball
from osteoplan.shoulder.humerus.registration import COMPARE, final_fit, is_close_call, search
from osteoplan.shoulder.models import Models
from osteoplan.shoulder.shape_model.atlas import RADIUS_MM
from osteoplan.shoulder.shape_model.fit import Fit, Match, icp
from osteoplan.threads import threads
from osteoplan.weights.network import Network

SURE_SCORE = 0.4  # below this a candidate that cannot be measured is not taken for a head
MIN_SPAN_MM = 220  # between an adult's two humeral heads
MOSTLY_SEEN = 0.6  # of the atlas; with less in view, the quick search can take a wrong turn


def humeri_of(
    scan: CtScan, models: Models, side: Side | None = None
) -> list[Humerus | HeadRefusal]:
    """Each head that was found, fitted or with the reason why not.

    Args:
        scan: The CT.
        models: The networks and the atlas.
        side: If given, a head that lies clearly on the other side may be left out.
    """
    checks.check_resolution(scan.volume.spacing_mm, scan.slice_mm)
    view, coarse = FieldOfView(scan), overview(scan.volume)
    candidates = locate(coarse, models.network("locator"))
    if not any(c.score >= SURE_SCORE for c in candidates) and is_dry(coarse):
        candidates = locate(immersed(coarse), models.network("locator")) or candidates
    sure = [c.center_mm for c in candidates if c.score >= SURE_SCORE]
    candidates = [c for c in candidates if c.score >= SURE_SCORE or _may_be_other(c, sure)]
    # A scan that is tagged with one side may well show the other shoulder too.
    tagged = scan.laterality if len(sure) < 2 else None

    def outcome(candidate: Candidate) -> Humerus | HeadRefusal | None:
        place = side_by_place(coarse, candidate.center_mm, sure)
        if side and place and side != place:
            return None
        own = view.round_head(candidate.center_mm)
        likely = place or tagged or side_by_axis(candidate.center_mm)
        try:
            humerus = _humerus(own, models, candidate, likely)
            check_laterality("humerus", humerus.fit.side, place, tagged)
        except Refusal as refusal:
            hidden = why_hidden(own, candidate.center_mm)
            if candidate.score < SURE_SCORE and not hidden:
                return None
            if isinstance(refusal, HeadRefusal):
                # A refused head's shape is weak evidence, and names no side against another sign.
                by_shape = refusal.side if likely in (None, refusal.side) else None
                return type(refusal)(str(refusal), place or by_shape, candidate.center_mm)
            return HeadRefusal(hidden or str(refusal), place, candidate.center_mm)
        findings = replace(humerus.findings, side_confirmed=bool(place or tagged))
        return humerus.with_(findings=findings)

    with ThreadPoolExecutor(min(threads() or 2, 2)) as pool:
        return [found for found in pool.map(outcome, candidates) if found]


def _may_be_other(faint: Candidate, heads_mm: list[Array]) -> bool:
    """Whether a faint peak may be a head beside those that are sure, and not a vertebra."""
    apart = all(np.linalg.norm(head - faint.center_mm) > MIN_SPAN_MM for head in heads_mm)
    return apart and len(heads_mm) < 2


def _humerus(
    view: FieldOfView, models: Models, candidate: Candidate, likely: Side | None
) -> Humerus:
    if holds_prosthesis(view, candidate.center_mm):
        raise HeadRefusal(PROSTHESIS)
    network = models.network("surface")
    tile, surface, ball = _head(view, network, candidate.center_mm)
    sides = search(models.atlas, surface, ball, view.seen)
    fit = sides[0][1]
    fracture = fracture_signs(view, models, fit, tile.distance)
    if fracture > 1:
        check_whole(view, fit)  # a head that is cut off can look broken
        raise Refusal(checks.FRAGMENTS)
    checks.check_kind(sides)
    center, radius = fit.atlas_to_world[:3, 3], fit.scale * RADIUS_MM
    tile = tile.without_glenoid(Sphere.fit(checks.joint_points_mm(fit)), fit.plane)
    field = assemble(view, follow(view, network, tile, center, -fit.axes[:, 2], radius))
    refined = refine(view, models.network("refiner"), field, isosurface(field), fit)
    surface = _imaged(view, refined.mesh)
    native = _native(view, refined, surface, fit)
    if is_close_call(sides) or view.seen(fit.points_mm()).mean() < MOSTLY_SEEN:
        sides = search(models.atlas, native or surface, ball, view.seen, thorough=True)
    fit, osteophytes = final_fit(sides[0][1], native or surface, view.seen)
    if native:
        osteophytes = np.maximum(osteophytes, refined.osteophytes(fit.points_mm()))
    metal = holds_metal(view, fit)
    humerus = Humerus(
        refined.mesh,
        surface,
        view.seen,
        fit,
        osteophytes,
        Findings(refined.error_mm, refined.contrast, fracture, view.slice_step_mm, metal),
        candidate.center_mm,
        native,
    )
    check_whole(view, humerus.fit)
    check_surface(humerus, refined)
    checks.check_side(sides, likely)
    return with_axes(humerus, models.elbow, shaft_wall(view, humerus))


def _native(view: FieldOfView, refined: Refined, surface: Surface, fit: Fit) -> Surface | None:
    """The bone without its osteophytes, if it has any and is more like a humerus without them."""
    if not refined.osteophyte_mm.any():
        return None
    native = _imaged(view, refined.native_mesh())
    shaved, whole = (
        Match.of(icp(fit, one, view.seen, COMPARE), one, view.seen, COMPARE.points).misfit()
        for one in (native, surface)
    )
    return native if shaved < whole else None


def _head(view: FieldOfView, network: Network, center_mm: Array) -> tuple[Tile, Surface, Sphere]:
    """Segment round a candidate, and once more if the head's ball proves to be off centre."""
    for _ in range(2):
        tile = Tile.at(view, network, center_mm)
        surface = _imaged(view, isosurface(assemble(view, [(tile, center_mm)])))
        ball = find_ball(surface)
        if np.linalg.norm(ball.center_mm - center_mm) < 8:
            break
        center_mm = ball.center_mm
    return tile, surface, ball


def _imaged(view: FieldOfView, mesh: Mesh) -> Surface:
    surface = Surface.of(mesh, STEP_MM)
    keep = view.shows(surface)
    if keep.sum() < 500:
        raise NotHumerus(checks.NOT_HUMERUS)
    return surface.subset(keep)
