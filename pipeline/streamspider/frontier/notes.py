"""What jobs note for later commands: which store they wrote to, and what limits them."""

from __future__ import annotations

from streamspider.frontier.connection import Connection
from streamspider.frontier.keys import ServerKey

_STORE, _POSTED = "store:", "posted:"


class Notes:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def store_marks(self) -> list[tuple[str, int]]:
        """At any address."""
        with self._connection.commands() as redis:
            state = redis.hgetall(ServerKey.STATE)
        notes = (note for field, note in state.items() if field.startswith(_STORE.encode()))
        return [mark for note in notes if (mark := _mark(note.decode()))]

    def store_mark(self, address: str) -> tuple[str, int] | None:
        return _mark(self._get(_STORE + address))

    def note_store(self, address: str, mark: tuple[str, int]) -> None:
        self._set(_STORE + address, f"{mark[0]} {mark[1]}")

    def forget_store(self, address: str) -> None:
        self._set(_STORE + address, "")

    def note_limit(self, job: str, warning: str) -> None:
        self._set("limit", f"{job} {warning}")

    def limit(self, jobs: set[str]) -> str | None:
        job, _, warning = self._get("limit").partition(" ")
        return warning if warning and job in jobs else None

    def note_retention(self, age: str) -> None:
        """How long rounds that found nothing new are stored, as a duration. Empty: for ever."""
        self._set("retention", age)

    def retention(self) -> str:
        return self._get("retention")

    def note_posted(self, event_id: str, cursor: int | None) -> None:
        """How far a webhook has taken the changes that go before this event. None forgets it."""
        self._set(_POSTED + event_id, "" if cursor is None else str(cursor))

    def posted(self) -> dict[str, int]:
        with self._connection.commands() as redis:
            notes = redis.hscan_iter(ServerKey.STATE, _POSTED + "*")
            return {field.decode().removeprefix(_POSTED): int(cursor) for field, cursor in notes}

    def note_unclosed(self, worker: str, unclosed: bool) -> None:
        """Whether the worker has a spider that is yet to be told of its task's end."""
        self._connection.run("note", worker=worker, unclosed=int(unclosed))

    def has_unclosed(self, worker: str) -> bool:
        with self._connection.commands() as redis:
            return bool(redis.hget(ServerKey.WORKER + worker, "unclosed") == b"1")

    def _get(self, field: str) -> str:
        with self._connection.commands() as redis:
            return bytes(redis.hget(ServerKey.STATE, _encoded(field)) or b"").decode()

    def _set(self, field: str, value: str) -> None:
        self._connection.run("note", [_encoded(field)], value=value)


def _mark(note: str) -> tuple[str, int] | None:
    name, _, serial = note.partition(" ")
    return (name, int(serial)) if name else None


def _encoded(field: str) -> bytes:
    return field.encode(errors="backslashreplace")  # a file's name may be any bytes
