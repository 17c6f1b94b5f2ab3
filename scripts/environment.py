"""A virtual environment, made with nothing but Python and pip."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def run(*command: object, cwd: Path = ROOT) -> None:
    """Run a command, and stop with its status if it fails."""
    if status := subprocess.call([str(word) for word in command], cwd=cwd):
        sys.exit(status)


def set_up(*requirements: object, folder: Path = ROOT / ".venv") -> Path:
    """Install into the environment in `folder`, creating it if need be, and return its Python."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before pip can check)
        sys.exit("osteoplan needs Python 3.11 or newer.")
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.with_name(f"pip{python.suffix}").exists():
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    print(f"Installing into {folder} ...", file=sys.stderr, flush=True)
    run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirements)
    return python
