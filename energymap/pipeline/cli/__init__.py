"""The `energymap` command and its tools."""
