"""Lists, steers and removes watches."""

from __future__ import annotations

from streamspider.control.backend import Backend
from streamspider.errors import InputError
from streamspider.store.watches import managing
from streamspider.store.watches.reading import Changes, Watch


def listing(backend: Backend) -> list[Watch]:
    return Changes(backend.store).watches()


def accept(backend: Backend, name: str) -> None:
    managing.accept(backend.store.database, _idle(backend, name))


def remove(backend: Backend, name: str) -> None:
    managing.remove(backend.store.database, _idle(backend, name))


def _idle(backend: Backend, name: str) -> str:
    """The name of a watch that no look is at."""
    watch = Changes(backend.store).watch(str(name).strip())
    look = managing.last_begun(backend.store.database, watch.name)
    task = backend.frontier.tasks.get(look) if look and look != watch.last_look else None
    if task and task.state in ("running", "paused"):
        raise InputError(f'task {look} is still looking at "{watch.name}": wait, or cancel it')
    return watch.name
