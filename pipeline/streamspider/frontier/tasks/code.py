"""Spider code that came with tasks. Each version is kept once, for as long as a task needs it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from streamspider.errors import UnavailableError
from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import TaskKey
from streamspider.model import ROUND_MARK

# The code of a submitter that died half-way goes by itself.
_SUBMITTING_MS = 86400 * 1000


class Code:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    @contextmanager
    def keeping(self, digest: str, text: str, task_id: str, repeats: bool) -> Iterator[None]:
        """Submit the task in this block. Once it is over, the code lasts as long as that task."""
        user = task_id + ROUND_MARK if repeats else task_id
        self._connection.run(
            "tasks/keep_code", [text.encode()], digest=digest, user=user, grace=_SUBMITTING_MS
        )
        try:
            yield
        finally:
            with suppress(UnavailableError), self._connection.commands() as redis:
                redis.zadd(TaskKey.CODE_USERS + digest, {user: 0}, xx=True)

    def get(self, digest: str) -> str | None:
        with self._connection.commands() as redis:
            text = redis.hget(TaskKey.CODE, digest)
        return text.decode() if text else None

    def gone(self, digests: Sequence[str]) -> list[str]:
        with self._connection.commands() as redis:
            reads = redis.pipeline(transaction=False)
            for digest in digests:
                reads.hexists(TaskKey.CODE, digest)
            return [one for one, kept in zip(digests, reads.execute(), strict=True) if not kept]

    def free_unused(self) -> None:
        self._connection.run("tasks/free_code", round_mark=ROUND_MARK)
