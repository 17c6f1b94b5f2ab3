"""The views of one scapula: its glenoid face on, the two corrected slices, and both bones."""

import numpy as np

from osteoplan.geometry.arrays import Array, unit
from osteoplan.geometry.mesh import Mesh
from osteoplan.geometry.neighbours import Tree
from osteoplan.geometry.surface import Surface
from osteoplan.geometry.volume import Volume
from osteoplan.plan.scapula import ScapulaRecord
from osteoplan.report.shoulder.view import (
    IVORY,
    KeyEntry,
    View,
    closed,
    departure_colours,
    departure_key,
    near,
)
from osteoplan.shoulder.scapula.bone import Scapula
from osteoplan.shoulder.scapula.glenoid.face import Face
from osteoplan.shoulder.scapula.wear import least_wear_mm

FACE_HALF_MM, SLICE_HALF_MM = 28.0, 48.0
HUMERUS, COMPLETED = np.array([[168, 196, 186], [112, 108, 124]])


def scapula_views(
    record: ScapulaRecord,
    scapula: Scapula,
    humerus: Mesh | None,
    image: Volume | None,
    with_surfaces: bool = True,
) -> list[View]:
    """The face, two slices, and three views of the whole bone with any humerus beside it."""
    center = np.array(record.glenoid.center_mm)
    lateral, anterior, superior = scapula.landmarks.axes.T
    sign = 1 if record.side == "right" else -1
    across = ("lateral", "medial")[::sign]
    axial, frontal = (
        View(caption, center + shift_mm, -sign * lateral, up, SLICE_HALF_MM, across)
        for caption, up, shift_mm in (
            ("Corrected axial slice, anterior up", anterior, 0),
            ("Corrected frontal slice", superior, 10 * superior - 5 * lateral),
        )
    )
    bones = [scapula.mesh] if humerus is None else [scapula.mesh, humerus]
    for view in (axial, frontal):
        view.slice(image, *(near(bone, center, 2 * SLICE_HALF_MM) for bone in bones))
    _draw_axial(axial, record)
    _draw_frontal(frontal, record)
    if not with_surfaces:
        return [axial, frontal]
    return [_face(record, scapula), axial, frontal, *_whole(record, scapula, humerus)]


def scapula_key(record: ScapulaRecord, scapula: Scapula, has_humerus: bool) -> list[KeyEntry]:
    """What the lines and colours of `scapula_views` mean."""
    key = [
        KeyEntry.line("neck", "rim"),
        KeyEntry.line("shaft", "axis from the trigonum"),
        KeyEntry.line("scapular_plane", "scapular plane"),
        KeyEntry.line("cortex", "bone"),
    ]
    if record.glenoid.rsa_angle_deg is not None:
        key.append(KeyEntry.line("rsa", "RSA angle"))
    if record.critical_shoulder_angle_deg is not None:
        key.append(KeyEntry.line("csa", "critical shoulder angle"))
    if has_humerus:
        key.append(KeyEntry.surface("humerus", HUMERUS))
    if not scapula.seen(scapula.mesh.vertices_mm).all():
        key.append(KeyEntry.surface("out of view, from the atlas", COMPLETED))
    least_mm = least_wear_mm(record.glenoid.wear)
    return [*key, departure_key("face against the healthy shape", least_mm)]


def _face(record: ScapulaRecord, scapula: Scapula) -> View:
    """The glenoid face on, coloured by its departure from the healthy shape."""
    front, up, normal = scapula.landmarks.glenoid_axes.T
    sign, center = 1 if record.side == "right" else -1, scapula.landmarks.center_mm
    labels = ("posterior", "anterior")[::sign]
    view = View("Glenoid, face on", center, sign * front, up, FACE_HALF_MM, labels)
    skin = Surface.of(near(scapula.mesh, center, 1.6 * FACE_HALF_MM), 0.42)
    skin = skin.subset((skin.points_mm - center) @ normal < 10)  # the acromion would hide the rim
    least_mm = least_wear_mm(record.glenoid.wear)
    view.shade(skin, departure_colours(_departure_mm(scapula.face, skin), least_mm), 0.3)
    view.draw("neck", closed(record.glenoid.rim_mm))
    view.mark(center)
    return view


def _departure_mm(face: Face, skin: Surface) -> Array:
    """The face's departure from the healthy shape at each point of the bone; 0 outside the rim."""
    tree, departure = Tree(face.mesh.vertices_mm), np.zeros(len(skin.points_mm))
    apart_mm, nearest = tree.query(skin.points_mm, 2.5)
    on_face = np.isfinite(apart_mm) & (face.reach.take(nearest, mode="clip") < 1)
    apart_mm, nearest = tree.query(skin.points_mm[on_face], count=4)
    weights = 1 / (apart_mm + 0.1) ** 2
    departure[on_face] = np.average(face.departure_mm[nearest], axis=1, weights=weights)
    return departure


def _draw_axial(view: View, record: ScapulaRecord) -> None:
    """Friedman's axis, its perpendicular and the rim line, whose angle to that is the version."""
    if record.glenoid.friedman_version_deg is None:
        return
    start, middle = np.array(record.lines.friedman_axis_mm)
    axis = unit(middle - start)
    view.draw("shaft", [start, middle + 55 * axis])
    view.draw("shaft", middle + np.outer([-26, 26], np.cross(axis, view.toward)))
    view.draw("neck", middle + 1.8 * (record.lines.friedman_rim_mm - middle))


def _draw_frontal(view: View, record: ScapulaRecord) -> None:
    """The lines of the inclination, the RSA angle and the critical shoulder angle."""
    glenoid, lines = record.glenoid, record.lines
    center, rim = np.array(glenoid.center_mm), np.array(glenoid.rim_mm)
    if glenoid.inclination_deg is not None:
        view.draw("shaft", [record.trigonum_mm, glenoid.center_mm])
        view.draw("shaft", center + np.outer([-28, 28], view.up))
        along = unit(np.cross(glenoid.normal, view.toward))
        view.draw("neck", rim.mean(axis=0) + np.outer([-26, 26], along))
    if glenoid.rsa_angle_deg is not None:
        view.draw("rsa", [*lines.fossa_floor_mm, lines.rsa_chord_mm[1]])
    if record.acromion_mm:
        view.draw("csa", [rim[0], rim[len(rim) // 2], record.acromion_mm])


def _whole(record: ScapulaRecord, scapula: Scapula, humerus: Mesh | None) -> list[View]:
    """The scapula with its landmarks and the triangle of its plane, from three sides."""
    axes, center = scapula.landmarks.axes, scapula.landmarks.center_mm
    own = np.vstack([scapula.mesh.vertices_mm, center + 55 * axes[:, 0]]) @ axes
    middle = axes @ (own.min(axis=0) + own.max(axis=0)) / 2
    half = 0.56 * np.ptp(own, axis=0).max()
    skin = Surface.of(scapula.mesh, 1.0)
    colours = np.array([COMPLETED, IVORY])[scapula.seen(skin.points_mm).astype(int)]
    if humerus is not None:
        arm = Surface.of(near(humerus, middle, 1.5 * half), 1.0)
        colours = np.vstack([colours, np.tile(HUMERUS, (len(arm.points_mm), 1))])
        parts = ((s.points_mm, s.normals, s.areas_mm2) for s in (skin, arm))
        skin = Surface(*map(np.concatenate, zip(*parts, strict=True)))
    sign = 1 if record.side == "right" else -1
    right, across = -sign * axes[:, 0], ("lateral", "medial")[::sign]
    views = [
        View("From the front", middle, right, axes[:, 2], half, across),
        View("From behind", middle, -right, axes[:, 2], half, across[::-1]),
        View("From above, anterior down", middle, right, -axes[:, 1], half, across),
    ]
    corners = np.array([record.trigonum_mm, record.inferior_angle_mm, center])
    for view in views:
        view.shade(skin, colours, 0.75)
        view.draw("scapular_plane", closed(corners))
        view.draw("neck thin", closed(record.glenoid.rim_mm))
        for landmark in (*corners, *filter(None, [record.acromion_mm])):
            view.mark(landmark)
    return views
