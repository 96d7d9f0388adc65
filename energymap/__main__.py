"""`python -m energymap` is the `energymap` command."""

import sys

from energymap.pipeline.command import main

if __name__ == "__main__":
    sys.exit(main())
