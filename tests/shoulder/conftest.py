import numpy as np
import pytest

from osteoplan import plan_shoulder
from osteoplan.geometry.arrays import affine
from osteoplan.geometry.shapes import rotation
from osteoplan.phantom.example import atlas_bone
from osteoplan.phantom.scanner import Scanner
from osteoplan.phantom.scans import render
from osteoplan.shoulder.models import Models


@pytest.fixture(scope="session")
def bone():
    return atlas_bone(Models())


@pytest.fixture(scope="session")
def truth(bone):
    return plan_shoulder(bone.mesh).shoulders[0]


@pytest.fixture(scope="session")
def pose():
    return affine(rotation([0.05, 0.1, 0.3]), [-150, 20, 40])


@pytest.fixture(scope="session")
def scan_of(bone, pose):
    def scan(length_mm=30, slice_mm=1.25, seed=3, pose=pose, **disease):
        scanner = Scanner(pixel_mm=1, slice_mm=slice_mm, blur_mm=0.3, noise_hu=15)
        return render(np.random.default_rng(seed), bone, pose, scanner, length_mm, **disease)

    return scan


@pytest.fixture(scope="session")
def ct(scan_of):
    return scan_of()


@pytest.fixture(scope="session")
def ct_plan(ct):
    return plan_shoulder(ct).shoulders[0]


@pytest.fixture
def few_votes(monkeypatch):
    """The cascade's 1,024 patches a stage take most of a minute."""
    monkeypatch.setattr("osteoplan.shoulder.cascade.config.VOTES", 64)
