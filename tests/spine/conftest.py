import csv

import numpy as np
import pytest

from osteoplan.evaluation.spine_cohort import read_surgical_spines
from osteoplan.io.landmarks import Landmarks
from osteoplan.spine.levels import counted_from


@pytest.fixture(scope="session")
def aasce(shared_data):
    """The real spines by film, as (sound, flagged)."""
    with (shared_data / "spine" / "films.csv").open() as file:
        flagged = {row["film"] for row in csv.DictReader(file) if row["defect"] == "1"}
    points = {}
    with (shared_data / "spine" / "corners.csv").open() as file:
        for row in csv.DictReader(file):
            points.setdefault(row["film"], []).append((float(row["x"]), float(row["y"])))
    levels = tuple(counted_from("T1", 17))
    spines = {film: Landmarks(np.reshape(xy, (17, 4, 2)), levels) for film, xy in points.items()}
    sound = {film: spine for film, spine in spines.items() if film not in flagged}
    return sound, {film: spines[film] for film in sorted(flagged)}


@pytest.fixture(scope="session")
def surgical(shared_data):
    return read_surgical_spines(shared_data / "spine")


@pytest.fixture(scope="session")
def bending_case(shared_data):
    folder = shared_data / "spine" / "bending-case"
    return {name: folder / f"{name}.csv" for name in ("erect", "left", "right")}
