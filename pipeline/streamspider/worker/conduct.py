"""How a lease leaves its domain: robots.txt learnt, health, back-off and cookies."""

from __future__ import annotations

from dataclasses import replace

from streamspider.frontier.messages import Lease, OriginUpdate, Release
from streamspider.policy import health as health_rules
from streamspider.policy.health import WELL, Health
from streamspider.policy.retries import MAX_RETRY_AFTER_S, Setback

_OUR_FAULT_PAUSE_MS = 1000
# If the hop is not fetched by then, as when its task is paused, another lease starts over.
_ROBOTS_HOP_WAIT_MS = 120_000


def _ms(seconds: float) -> int:
    return round(seconds * 1000)


class Conduct:
    """Gathers a lease's `Release`."""

    def __init__(self, lease: Lease, patience: float, delay: float) -> None:
        self.release: Release = {"origins": [], "successes": 0}
        self._lease, self._patience, self._delay = lease, patience, delay

    def crawl_delay(self, origin: str, seconds: float) -> None:
        if _ms(seconds) >= self.release.get("crawl_delay", 0):
            self.release["origin"], self.release["crawl_delay"] = origin, _ms(seconds)

    def update(self, update: OriginUpdate) -> None:
        self.release["origins"].append(update)

    def answered(self, origin: str, health: Health) -> None:
        self.release["successes"] += 1
        if health != WELL:
            self.update({"name": origin, "health": ""})
        if self._lease.troubled:
            self.release["recovered"] = True

    def robots_read(self, origin: str, text: bytes) -> None:
        self.update({"name": origin, "robots": text.decode("latin-1"), "health": ""})
        self.answered(origin, WELL)

    def robots_moved(self, origin: str) -> None:
        self.update({"name": origin, "hop_wait": _ROBOTS_HOP_WAIT_MS})

    def our_fault(self, message: str) -> None:
        self.release["hold"] = _OUR_FAULT_PAUSE_MS
        self.release["reason"] = message

    def struck(
        self,
        origin: str,
        health: Health,
        now: float,
        setback: Setback,
        *,
        new_url: bool,
        whole_origin: bool = False,
    ) -> None:
        """Notes a failure that may concern the whole origin."""
        release, patience, hold = self.release, self._patience, setback.retry_after
        ailment, reason = setback.ailment or "down", setback.error
        health = health_rules.struck(
            health, now, patience, ailment, reason, new_url=new_url, whole_origin=whole_origin
        )
        if setback.slow_down:
            release["backoff_floor"] = _ms(patience / 60)
            release["backoff_cap"] = _ms(max(patience / 2, 4 * self._delay))
        if hold:
            release["barred"] = _ms(hold)
        if hold > MAX_RETRY_AFTER_S:
            health = replace(health, reason=f"{reason} with Retry-After of {hold / 3600:.1f} hours")
            health, hold = health_rules.given_up(health, now, hold, firm=True), 0.0
        elif health.given_up or (whole_origin and not setback.retry and not setback.ailment):
            # Long enough for the next lease to come, and to fail what waits.
            health = health_rules.given_up(health, now, 2 * (patience + self._lease.gap) + hold)
        elif health.ailing:
            # Or the run would be forgotten during each long wait, and never end.
            health = replace(health, retry_at=max(health.retry_at, now + hold))
            if ailment != "down":
                hold = health.retry_at - now  # a block cools the whole domain down
        if health.given_up:
            release["backoff_floor"] = release["backoff_cap"] = 0
        if hold:
            release["hold"] = _ms(hold)
        release["reason"] = _summary(origin, health, now) if health.ailing else ""
        release["blocked"] = ailment != "down"
        self.update({"name": origin, "health": health.dump()})


def _summary(origin: str, health: Health, now: float) -> str:
    what = "keeps failing" if health.ailment == "down" else "refuses us"
    if health.given_up:
        return f"{origin} {what} ({health.reason}); its URLs fail without a request"
    return f"{origin} {what} ({health.reason}); trying it every {health.retry_at - now:.0f} s"


def unreachable(health: Health) -> str:
    """The error of a URL that fails because its origin is given up."""
    if health.reason.startswith("robots.txt"):
        return health.reason
    what = "is down" if health.ailment == "down" else "blocks the crawler"
    return f"not requested: the site {what} ({health.reason})"
