"""Offline planning for shoulder arthroplasty and scoliosis surgery."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from osteoplan.errors import InputError, OsteoplanError, Refusal

if TYPE_CHECKING:
    from osteoplan.shoulder.api import plan_shoulder
    from osteoplan.spine.api import plan_spine

__version__ = "0.2.0"
__all__ = ["InputError", "OsteoplanError", "Refusal", "plan_shoulder", "plan_spine"]

_JOBS = {"plan_shoulder": "osteoplan.shoulder.api", "plan_spine": "osteoplan.spine.api"}


def __getattr__(name: str) -> Any:
    """Import a job on first use, so that one job never pays for the other's libraries."""
    if name not in _JOBS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_JOBS[name]), name)
