"""The command: Hydra, the stage cache and W&B."""
