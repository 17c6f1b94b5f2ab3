"""Install osteoplan into .venv and run its demo. Arguments go to `osteoplan demo`."""

import sys
from pathlib import Path

from environment import run, set_up

run(set_up("--editable", "."), "-m", "osteoplan", "demo", *sys.argv[1:], cwd=Path.cwd())
