"""From Hydra's configs to validated settings."""
