"""Former names, until their users have moved to workers.py."""

from energymap.pipeline.workers import Workers as Crew
from energymap.pipeline.workers import serve_if_worker as follow_if_asked

__all__ = ["Crew", "follow_if_asked"]
