"""The detector's errors against marked corners, and its steadiness when a film is changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from osteoplan.errors import Refusal
from osteoplan.evaluation.film.angles import benchmark_deg, major_cobb_deg
from osteoplan.evaluation.film.dataset import LabelledFilm
from osteoplan.geometry.arrays import Array
from osteoplan.io.film import Radiograph, read_film
from osteoplan.io.landmarks import Landmarks
from osteoplan.plan.spine import DOUBTFUL
from osteoplan.spine.confidence import TOLERANCE_DEG
from osteoplan.spine.film.detect import find_vertebrae
from osteoplan.spine.film.strip import arc_lengths
from osteoplan.spine.prepare import prepare
from osteoplan.spine.vertebrae import endplates


@dataclass(frozen=True, eq=False)
class Trial:
    """One film: what was marked, and what was found unless it was refused."""

    film: LabelledFilm
    height: int
    found: Landmarks | None
    changes_deg: dict[str, float | None]  # of the major angle, by variant; None if refused

    @property
    def cobb_deg(self) -> tuple[float, float]:
        """The major angle as marked and as found."""
        return major_cobb_deg(self.film.corners), major_cobb_deg(self.corners)

    @property
    def corners(self) -> Array:
        """Those found, as complex points."""
        return self.found.points @ [1, 1j] if self.found else np.empty((0, 4))

    @property
    def nearest(self) -> Array:
        """For each vertebra found, the index of the nearest marked one."""
        return np.abs(self.corners.mean(axis=1)[:, None] - self.film.corners.mean(axis=1)).argmin(1)


def _scaled(factor: float) -> Callable[[Array], Array]:
    def scale(pixels: Array) -> Array:
        size = round(pixels.shape[1] * factor), round(pixels.shape[0] * factor)
        return np.asarray(Image.fromarray(pixels.astype(np.float32)).resize(size))

    return scale


def _padded(pixels: Array) -> Array:
    """Three times as wide. The padding is noisy, so that it cannot simply be trimmed."""
    rows, columns = pixels.shape
    padded = np.random.default_rng(0).uniform(0, 0.05 * pixels.max(), (rows, 3 * columns))
    padded[:, columns : 2 * columns] = pixels
    return padded


VARIANTS: dict[str, Callable[[Array], Array]] = {
    "padded to 3 widths": _padded,
    "inverted": lambda pixels: pixels.max() - pixels,
    "scaled by 0.5": _scaled(0.5),
    "scaled by 3": _scaled(3),
}


def run(film: LabelledFilm, models: Path | None, variants: bool) -> Trial:
    """Find the vertebrae on a film and, with `variants`, on changed copies of it."""
    picture = read_film(film.path)
    found, changes_deg = _find(picture, models), {}
    for name, change in VARIANTS.items() if variants and found else ():
        other = _find(replace(picture, pixels=change(picture.pixels)), models)
        angles_deg = [major_cobb_deg(f.points @ [1, 1j]) for f in (found, other) if f]
        changes_deg[name] = float(np.ptp(angles_deg)) if other else None
    return Trial(film, len(picture.pixels), found, changes_deg)


def _find(picture: Radiograph, models: Path | None) -> Landmarks | None:
    try:
        found = find_vertebrae(picture, models)
        prepare(found)  # which a plan must pass too
    except Refusal:
        return None
    return replace(found, film=None)


def figures(trials: Sequence[Trial]) -> dict[str, float | int | None]:
    """Every figure by its name. A refused film counts as 100% in SMAPE and as over 5°."""
    done = [trial for trial in trials if trial.found]
    if not done:
        raise Refusal(f"All {len(trials)} films were refused, so there is nothing to score.")
    marked = np.array([benchmark_deg(t.film.corners, t.height) for t in done])
    found = np.array([benchmark_deg(t.corners, t.height) for t in done])
    apart = np.abs(found - marked)
    ratios = [*apart.sum(axis=1) / (found + marked).sum(axis=1), *[1] * (len(trials) - len(done))]
    errors_deg = np.diff([trial.cobb_deg for trial in done])[:, 0]
    result: dict[str, float | int | None] = {
        "Films": len(trials),
        "Patients": len({trial.film.patient for trial in trials}),
        "Refused": len(trials) - len(done),
        "SMAPE, %": 100 * np.mean(ratios),
        "CMAE, °": np.angle(np.exp(1j * np.radians(apart)).sum(axis=1), deg=True).mean(),
        "Major Cobb: mean error, °": np.abs(errors_deg).mean(),
        "Major Cobb: within 5°, %": 100 * (np.abs(errors_deg) <= 5).sum() / len(trials),
        "Major Cobb: largest error, °": np.abs(errors_deg).max(),
        "Major Cobb: bias, °": errors_deg.mean(),
        "Major Cobb: SD, °": errors_deg.std(),
        **_vertebra_figures(done),
    }
    for name, has_rods in (("Films with rods", True), ("Films without rods", False)):
        flags = [bool(t.found and t.found.treated) for t in done if t.film.rods == has_rods]
        result |= {name: len(flags), f"{name}: taken for operated": sum(flags)}
    for name in done[0].changes_deg:
        changes = [change for t in done if (change := t.changes_deg[name]) is not None]
        result[f"Film {name}: mean change, °"] = _mean(np.array(changes))
        result[f"Film {name}: refused"] = len(done) - len(changes)
    return {name: round(float(v), 2) if isinstance(v, float) else v for name, v in result.items()}


def _vertebra_figures(done: Sequence[Trial]) -> dict[str, float | None]:
    """Each vertebra is compared with the nearest marked one, and the names apart from that."""
    distances, tilts_deg, shifts = [], [], []
    for trial in done:
        marked = trial.film.corners[trial.nearest]
        length = arc_lengths(trial.film.corners.mean(axis=1))[-1]
        distances += (np.abs(trial.corners - marked).mean(axis=1) / length).tolist()
        turns = endplates(trial.corners).sum(axis=1) / endplates(marked).sum(axis=1)
        tilts_deg += np.abs(np.angle(turns, deg=True)).tolist()
        shifts.append(np.median(trial.nearest - np.arange(len(marked))))
    confidence = np.hstack([trial.found.confidence for trial in done])  # type: ignore[union-attr, misc]
    close, doubtful = np.array(tilts_deg) <= TOLERANCE_DEG, confidence < DOUBTFUL
    return {
        "Corner: mean error, % of the spine's length": 100 * float(np.mean(distances)),
        "Films with the marked level names, %": _mean(100 * (np.array(shifts) == 0)),
        "Films with names off by more than one, %": _mean(100 * (np.abs(shifts) > 1)),
        "Tilt: mean error, °": float(np.mean(tilts_deg)),
        "Tilt: within 5°, %": _mean(100 * close),
        "Tilt: mean confidence, %": _mean(100 * confidence),
        "Doubtful vertebrae, %": _mean(100 * doubtful),
        "Doubtful vertebrae: within 5°, %": _mean(100 * close[doubtful]),
    }


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None
