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
    if not frontier.notes.has_stores():
        return None
    try:
        check_store(backend)
    except StoreLostError:
        tasks = frontier.tasks.live()
        begun = [task.id for task in tasks if not task.finished_at and task.fetched + task.failed]
        if begun and not accept:
            raise
        address = backend.store.database.address
        frontier.notes.forget_store(address)
        lacking = f", such as those of task {begun[0]}" if begun else ""
        return f"Going on with the store {address}, which lacks earlier pages{lacking}."
    return None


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
