"""Look for fractures of the head, its necks and its tuberosities, which its outline may hide.

One network sees the whole bone coarsely, and so how the head sits on its shaft. The other sees
only the cortex, finely, where an impacted head leaves a thin wedge open.
"""

import numpy as np
from scipy import ndimage

from osteoplan.geometry.arrays import Array
from osteoplan.geometry.crops import channels
from osteoplan.geometry.volume import Volume, centred_grid, grid_points
from osteoplan.shoulder.ct.field_of_view import FieldOfView
from osteoplan.shoulder.ct.rays import Rays
from osteoplan.shoulder.models import Models
from osteoplan.shoulder.shape_model.fit import Fit
from osteoplan.weights.network import Network

STEP_MM = 1.55
CROP = (40, 40, 48)
GRID = centred_grid(np.array([-3.0, 0, -10]), np.eye(3), CROP, STEP_MM)  # in the atlas's frame
BLUR = 1.5  # in rays: the surface must run on over a gap in the cortex, and not follow it
# A head is judged by its likeliest places: about a sixth of what a broken neck takes up.
MARKED_VOXELS, MARKED_RAYS = 430, 80
BIAS = -3.0  # added to each network's output, since most places are sound
UNSEEN_LOGIT = -10.0
SOUND_CORTEX_LOGIT = 2.0  # streaks, osteophytes and the edge of contrast reach about this


def fracture_signs(view: FieldOfView, models: Models, fit: Fit, distance: Volume) -> float:
    """The signs of a fracture in the bone whose signed `distance` is given. Over 1 is refused."""
    bone = _in_bone(view, models.network("fracture"), fit, distance)
    cortex = _in_cortex(view, models.network("cortex"), fit, distance)
    return float(np.exp(max(bone, cortex - SOUND_CORTEX_LOGIT)))


def _in_bone(view: FieldOfView, network: Network, fit: Fit, distance: Volume) -> float:
    grid = fit.atlas_to_world @ GRID
    hu = view.crop(grid, CROP) - view.offset_hu
    logits = network(channels(hu)[None])[0, 0] + BIAS
    edge = ndimage.maximum_filter(np.isnan(hu), 5)  # the end of the scan looks like a gap
    likely = (logits > UNSEEN_LOGIT) & ~edge
    points = grid_points(grid, CROP)[likely]
    near = distance.sample(points) < 3.9
    return _likeliest(logits[likely][near][view.seen(points[near])], MARKED_VOXELS)


def _in_cortex(view: FieldOfView, network: Network, fit: Fit, distance: Volume) -> float:
    rays = Rays.of_fit(fit)
    radii = rays.cast(distance)
    profiles = rays.profiles(rays.image(view, radii), ndimage.gaussian_filter(radii, BLUR))
    logits = network(profiles[None])[0, 0] + BIAS
    return _likeliest(logits[view.seen(rays.surface(radii)) & (rays.trust(radii) > 0)], MARKED_RAYS)


def _likeliest(logits: Array, count: int) -> float:
    return float(np.sort(np.append(logits, np.full(count, UNSEEN_LOGIT)))[-count:].mean())
