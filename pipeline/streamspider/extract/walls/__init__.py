"""Tells a wall or a stub from a page: bot checks, consent, login and error pages, empty shells."""

from streamspider.extract.walls.vendors import challenge_by_header
from streamspider.extract.walls.verdict import block_of, verdict_of

__all__ = ["block_of", "challenge_by_header", "verdict_of"]
