"""Run the demo outside the checkout, installed from a built wheel and from the git URL."""

import sys
import tempfile
from pathlib import Path

from environment import ROOT, run, set_up

with tempfile.TemporaryDirectory() as name:
    scratch = Path(name)
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, ROOT)
    sources = {"wheel": [*scratch.glob("*.whl")]}
    if (ROOT / ".git").exists():
        sources["git"] = ["--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}"]
    for kind, requirements in sources.items():
        python = set_up(*requirements, folder=scratch / "venv")
        run(python.with_name(f"osteoplan{python.suffix}"), "demo", "-o", kind, cwd=scratch)
