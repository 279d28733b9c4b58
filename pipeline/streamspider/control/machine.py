"""What is wrong with the machine under a crawl: its store, its data folder, its disk."""

from __future__ import annotations

from contextlib import suppress

from streamspider.control.backend import Backend
from streamspider.errors import StoreLostError, UnavailableError
from streamspider.local.files import full_disk_warning


def check_store(backend: Backend) -> None:
    """Raises StoreLostError unless this is the store that the crawl wrote to. Creates nothing."""
    backend.check_folder()
    backend.store.compare(backend.frontier.notes)


def settle_store(backend: Backend, accept: bool) -> str | None:
    """Before a job starts. Takes a new store if told to, or if no task is left half stored.

    Returns what to tell the user.
    """
    frontier = backend.frontier
    if not frontier.notes.store_marks():
        return None
    try:
        check_store(backend)
    except StoreLostError:
        begun = _begun_tasks(backend)
        if begun and not accept:
            raise
        address = backend.store.database.address
        frontier.notes.forget_store(address)
        lacking = f", such as those of task {begun[0]}" if begun else ""
        return f"Going on with the store {address}, which lacks earlier pages{lacking}."
    return None


def other_store_warning(backend: Backend) -> str | None:
    """For a job that serves all tasks, and is given a store at an address that is new."""
    frontier, address = backend.frontier, backend.store.database.address
    noted = frontier.notes.store_marks()
    if not noted or frontier.notes.store_mark(address) or backend.store.is_among(noted):
        return None
    begun = [task for task in _begun_tasks(backend) if not frontier.tasks.is_solo(task)]
    if not begun:
        return None
    return (
        f"Warning: task {begun[0]} goes on with the store {address}, which lacks its earlier pages"
        " and any URLs that it spilled: unless you mean that, stop and give the earlier --store"
    )


def _begun_tasks(backend: Backend) -> list[str]:
    tasks = backend.frontier.tasks.live()
    return [task.id for task in tasks if not task.finished_at and task.fetched + task.failed]


def full_disks(backend: Backend) -> list[str]:
    """Of this machine's disks that the crawl writes to."""
    location = backend.location
    folders = [] if location.redis and location.store else [location.folder]
    if location.store and (file := backend.store.database.file):
        folders.append(file.path.parent)
    return list(filter(None, map(full_disk_warning, dict.fromkeys(folders))))


def running_warnings(backend: Backend) -> list[str]:
    """For the command that runs a job. Raises StoreLostError if the job cannot go on."""
    warnings = full_disks(backend)
    try:
        check_store(backend)
    except StoreLostError:
        raise
    except UnavailableError as error:
        warnings.append(str(error))
    with suppress(UnavailableError):
        overview = backend.frontier.overview
        if waiting := [worker.waiting for worker in overview.workers() if worker.waiting]:
            warnings.append(overview.full_message() or waiting[0])
    return list(dict.fromkeys(warnings))
