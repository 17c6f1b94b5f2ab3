"""How many threads a job may start. A batch sets the limit for its workers."""

import os


def threads() -> int:
    """What `OMP_NUM_THREADS` allows; 0 if it sets no limit."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return int(limit) if limit.isdecimal() else 0
