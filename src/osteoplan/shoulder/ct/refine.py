"""Move the head's surface to where the image puts it, at the scan's own resolution."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from osteoplan.geometry.arrays import Array, ramp, unit
from osteoplan.geometry.mesh import Mesh
from osteoplan.geometry.volume import Volume
from osteoplan.shoulder.ct.field_of_view import FieldOfView
from osteoplan.shoulder.ct.rays import Rays
from osteoplan.shoulder.shape_model.fit import Fit
from osteoplan.weights.network import Network

PASSES = (2, 7)  # the least and the most; more are needed only where the first surface was far off
BLUR = 0.8  # in rays, of the surface that each pass starts from
# A pass that moves the joint surface less, on average, is the last: the second where it is all
# coated, since it sinks through contrast in small steps.
SETTLED_MM = (0.2, 0.1)
# A sound lip can read as a little osteophyte, so they count as the thickest 100 rays pass from
# the first of these means to the second.
OSTEOPHYTE_MM = (1.1, 1.8)
SURE_LOGIT = 2.0  # odds of 7 to 1


@dataclass(frozen=True, eq=False)
class Refined:
    """The bone's surface, with what the refiner saw on it."""

    mesh: Mesh
    error_mm: float  # the network's own estimate of its mean error over the head
    contrast: float  # the share of the joint surface that contrast covers
    undecided: float  # the share of it that may be either bare cortex or contrast
    joint_error_mm: float  # `error_mm` over the joint surface alone
    rays: Rays
    radii_mm: Array  # (SIZE, SIZE), of the surface
    osteophyte_mm: Array  # (SIZE, SIZE): how much of each radius is osteophyte

    def osteophytes(self, points_mm: Array) -> Array:
        """From 0 to 1: how surely (N, 3) points of the bone lie under an osteophyte."""
        return ramp(self.rays.lookup(self.osteophyte_mm, points_mm), 0.5, 1.5)

    def native_mesh(self) -> Mesh:
        """The bone without its osteophytes."""
        vertices = self.mesh.vertices_mm
        outward = vertices - self.rays.origin_mm
        thickness = self.rays.lookup(self.osteophyte_mm, vertices)
        proud = np.linalg.norm(outward, axis=1) - self.rays.lookup(self.radii_mm, vertices)
        shaved = np.clip(thickness + proud * ramp(thickness, 0.3, 1), 0, None) * ramp(proud, 6, 3)
        return Mesh(vertices - unit(outward) * shaved[:, None], self.mesh.faces)


def refine(view: FieldOfView, network: Network, field: Volume, mesh: Mesh, fit: Fit) -> Refined:
    """Refine the `mesh` of a signed distance `field`, along rays that the rough `fit` aims."""
    rays = Rays.of_fit(fit)
    rough = radii = rays.cast(field)
    image, points = rays.image(view, rough), rays.surface(rough)
    seen = view.seen(points)
    trust = rays.trust(rough) * seen
    joint = trust * (fit.plane.heights_mm(points) > 0)

    def mean(chart: Array, weights: Array) -> float:
        return float((chart * weights).sum() / max(weights.sum(), 1))

    for count in range(1, PASSES[1] + 1):
        start = ndimage.gaussian_filter(radii, BLUR)
        offset, log_error, *findings = network(rays.profiles(image, start)[None])[0]
        radii = rough + trust * (start + offset - rough)
        # A refiner of 0.2 gives neither osteophytes nor contrast.
        osteophyte, contrast_logit = findings or (0 * radii, np.full_like(radii, -np.inf))
        contrast = mean(contrast_logit > 0, joint)
        settled_mm = np.interp(contrast, (0, 1), SETTLED_MM)
        if count >= PASSES[0] and mean(np.abs(offset), joint) < settled_mm:
            break
    osteophyte = np.maximum(osteophyte, 0) * seen * rays.trust(radii - osteophyte)
    osteophyte *= ramp(np.sort(osteophyte, axis=None)[-100:].mean(), *OSTEOPHYTE_MM)
    return Refined(
        Mesh(_moved(mesh.vertices_mm, rays, rough, radii - rough), mesh.faces),
        mean(np.exp(log_error), trust),
        contrast,
        mean(np.abs(contrast_logit) < SURE_LOGIT, joint),
        mean(np.exp(log_error), joint),
        rays,
        radii,
        osteophyte,
    )


def _moved(vertices_mm: Array, rays: Rays, rough_mm: Array, change_mm: Array) -> Array:
    outward = vertices_mm - rays.origin_mm
    # Only the surface that a ray met moves, not another one further along it.
    met = np.clip(
        3 - np.abs(np.linalg.norm(outward, axis=1) - rays.lookup(rough_mm, vertices_mm)), 0, 1
    )
    return vertices_mm + unit(outward) * (met * rays.lookup(change_mm, vertices_mm))[:, None]
