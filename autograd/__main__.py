"""`python -m autograd` is the `stepgrad` command."""

import sys

from autograd.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
