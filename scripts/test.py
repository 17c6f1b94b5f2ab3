"""Install osteoplan into .venv and run its tests. Arguments go to pytest."""

import sys

from environment import run, set_up

run(set_up("--editable", ".[test]"), "-m", "pytest", *sys.argv[1:])
