"""How a task is doing, as pure functions. `control/health.py` reads what they need from Redis."""

from streamspider.health.evidence import RAISED, USUAL, Evidence, failure_counts
from streamspider.health.progress import QUIET_S, Activity, Surroundings, before_round, health_of
from streamspider.health.results import FEWEST_OF_SITE, KINDS, judged
from streamspider.health.usual import usual_after
from streamspider.health.wording import described, noted_warnings, times, with_prefix

__all__ = [
    "FEWEST_OF_SITE",
    "KINDS",
    "QUIET_S",
    "RAISED",
    "USUAL",
    "Activity",
    "Evidence",
    "Surroundings",
    "before_round",
    "described",
    "failure_counts",
    "health_of",
    "judged",
    "noted_warnings",
    "times",
    "usual_after",
    "with_prefix",
]
