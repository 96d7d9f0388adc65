"""`python -m energymap` is the `energymap` command."""

import sys

from energymap.pipeline.cli.command import main

if __name__ == "__main__":
    sys.exit(main())
