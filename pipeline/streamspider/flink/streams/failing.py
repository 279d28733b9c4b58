"""Makes a stream job that can commit nothing end as FAILED, rather than look as if it ran."""

from __future__ import annotations

from pyflink.datastream import StreamExecutionEnvironment

from streamspider.flink import compat

_FOR_EVER = str(2**31 - 1)
_FAILED_CHECKPOINTS = "execution.checkpointing.tolerable-failed-checkpoints"
_TOLERATED = 2
_RESTARTS = 5
_CALM_MS = 20 * 60_000  # a job that has run this long starts its count of restarts afresh


def end_when_failing(env: StreamExecutionEnvironment) -> None:
    """A limit that the user has set stands. "For ever" is none: it suits only the crawl job."""
    settings = compat.configuration_of(env)
    if settings.get_string(_FAILED_CHECKPOINTS, "") == _FOR_EVER:
        settings.set_string(_FAILED_CHECKPOINTS, str(_TOLERATED))
    strategy = settings.get_string("restart-strategy.type", "")
    attempts = settings.get_string("restart-strategy.fixed-delay.attempts", "")
    if strategy and (strategy, attempts) != ("fixed-delay", _FOR_EVER):
        return
    # Slow checkpoints take long to fail, which must not pass for calm.
    checkpoints = env.get_checkpoint_config()
    slowest = checkpoints.get_checkpoint_interval() + checkpoints.get_checkpoint_timeout()
    settings.set_string("restart-strategy.type", "exponential-delay")
    for key, value in {
        "attempts-before-reset-backoff": _RESTARTS,
        "reset-backoff-threshold": f"{max(_CALM_MS, 2 * (_TOLERATED + 1) * slowest)} ms",
    }.items():
        settings.set_string(f"restart-strategy.exponential-delay.{key}", str(value))
