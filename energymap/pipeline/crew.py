"""Former names, until their users have moved to workers.py."""

from energymap.pipeline.workers import Workers as Crew

__all__ = ["Crew"]
