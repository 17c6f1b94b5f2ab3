"""`python -m osteoplan`."""

import sys

from osteoplan.cli import main

if __name__ == "__main__":
    sys.exit(main())
