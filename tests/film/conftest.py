import pytest

from osteoplan import plan_spine
from osteoplan.evaluation.film.dataset import read_films
from osteoplan.io.film import read_film


@pytest.fixture(scope="session")
def labelled(shared_data):
    return read_films(shared_data / "spine")


@pytest.fixture(scope="session")
def film(labelled):
    """A held-out film with a clear curve."""
    return next(f for f in labelled if f.part == "tune" and not f.rods)


@pytest.fixture(scope="session")
def pixels(film):
    return read_film(film.path).pixels


@pytest.fixture(scope="session")
def plan(film):
    return plan_spine(film.path)
