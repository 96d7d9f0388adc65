"""Learning an energy by equilibrium matching."""
