"""The job graph. Its cycle closes through Redis, so back-pressure cannot deadlock it."""

from __future__ import annotations

from pyflink.common import Configuration, WatermarkStrategy
from pyflink.datastream import DataStream, StreamExecutionEnvironment
from pyflink.datastream.connectors.number_seq import NumberSequenceSource

from streamspider.config.settings import JobConfig
from streamspider.flink.operators import Crawl, RedisSink, RedisSource, RunDirector
from streamspider.flink.submitted_files import SubmittedFiles

_SETTINGS = {
    # A checkpoint waits for the whole bundle, and one tick is already seconds of work.
    "python.fn-execution.bundle.size": "1",
    # Fused Python operators hand each other objects, so pages never cross into the JVM.
    "python.operator-chaining.enabled": "true",
    "python.execution-mode": "process",
    "execution.runtime-mode": "STREAMING",
    # The crawl's state is in Redis and the store, so a failed checkpoint is harmless.
    "execution.checkpointing.tolerable-failed-checkpoints": str(2**31 - 1),
    "execution.state-recovery.ignore-unclaimed-state": "true",  # see _ticks
}


def build_job(
    env: StreamExecutionEnvironment, config: JobConfig, workers: int, files: SubmittedFiles
) -> None:
    settings = Configuration()
    for key, value in _SETTINGS.items():
        settings.set_string(key, value)
    env.configure(settings)
    env.set_parallelism(workers)

    ticks = _ticks(env, "Worker ticks", config)
    leases = ticks.flat_map(RedisSource(config, files)).name("RedisSource")
    outcomes = leases.flat_map(Crawl(config, files)).name("Crawl")
    outcomes.flat_map(RedisSink(config, files)).name("RedisSink")

    ticks = _ticks(env, "Director ticks", config).set_parallelism(1)
    ticks.flat_map(RunDirector(config, files)).name("Director").set_parallelism(1)


def _ticks(env: StreamExecutionEnvironment, name: str, config: JobConfig) -> DataStream:
    """PyFlink has no sources written in Python, so an endless count drives the operators."""
    count = NumberSequenceSource(1, 2**62)
    # A savepoint holds one range of numbers for each old subtask, and added subtasks would get
    # none. Under a uid that is new for each submission, the count starts afresh instead.
    return env.from_source(count, WatermarkStrategy.no_watermarks(), name).uid(
        f"{name} {config.id}"
    )
