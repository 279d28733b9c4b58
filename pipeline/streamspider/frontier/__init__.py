"""The crawl's state in Redis. Other packages import only the names below.

Each change of state is one script in lua/. Those in lua/tasks/ touch only state per task, and
those in lua/domains/ only state per domain. Those in lua/both/ need both in one step, so they are
what keeps a crawl on a single Redis: add none.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from streamspider.frontier.connection import Connection
from streamspider.frontier.constants import ROBOTS_FRESH_S, START_WINDOW_S
from streamspider.frontier.domains.entries import request_key
from streamspider.frontier.domains.leases import Batch, Lease, Leases, Load
from streamspider.frontier.domains.left_out import LeftOutNotes, url_key
from streamspider.frontier.domains.lists import Lists, NewLinks
from streamspider.frontier.domains.memory import MemoryMeter
from streamspider.frontier.domains.origins import Origins
from streamspider.frontier.domains.overflow import Chunk, Overflow
from streamspider.frontier.domains.reports import OriginUpdate, Release, Report, Trouble
from streamspider.frontier.domains.subrequests import Subrequests, Ticket
from streamspider.frontier.keys import ServerKey
from streamspider.frontier.notes import Notes
from streamspider.frontier.overview import Overview
from streamspider.frontier.saving import rewrite_file, wait_until_saved
from streamspider.frontier.tasks.activity import Activities
from streamspider.frontier.tasks.code import Code
from streamspider.frontier.tasks.definitions import Definitions
from streamspider.frontier.tasks.drained import Drained, DrainedTasks
from streamspider.frontier.tasks.events import OWN_GROUPS, EventReader, Events, Notice
from streamspider.frontier.tasks.inbox import Inbox, InboxMessage
from streamspider.frontier.tasks.job import Job, JobStatus
from streamspider.frontier.tasks.kept_options import KeptOptions
from streamspider.frontier.tasks.lessons import Lessons
from streamspider.frontier.tasks.page_log import Logged, PageLog, Place
from streamspider.frontier.tasks.queues import Queues
from streamspider.frontier.tasks.schedules import RepeatingTask, Schedules
from streamspider.frontier.tasks.seed_codec import Inheritance, Submitted, decode_seed, encode_seed
from streamspider.frontier.tasks.seeds import Admitted, Seeds
from streamspider.frontier.tasks.tasks import Action, Tasks
from streamspider.frontier.wakeups import Wakeups
from streamspider.frontier.whereabouts import Holder, Waiting, Whereabouts

__all__ = [
    "OWN_GROUPS",
    "REJECTED_STREAM",
    "ROBOTS_FRESH_S",
    "START_WINDOW_S",
    "Action",
    "Admitted",
    "Batch",
    "Chunk",
    "Drained",
    "EventReader",
    "Frontier",
    "Holder",
    "InboxMessage",
    "Inheritance",
    "JobStatus",
    "Lease",
    "Load",
    "Logged",
    "NewLinks",
    "Notice",
    "OriginUpdate",
    "Place",
    "Release",
    "RepeatingTask",
    "Report",
    "Submitted",
    "Ticket",
    "Trouble",
    "Waiting",
    "decode_seed",
    "encode_seed",
    "request_key",
    "url_key",
]

# For messages that tell users where to look.
REJECTED_STREAM = ServerKey.REJECTED.value


class Frontier:
    """One Redis. It connects on first use, and threads may share it.

    Any call may raise `RedisUnavailableError`. Nothing is retried here, since only the caller
    knows whether a repeat is harmless.
    """

    def __init__(self, url: str) -> None:
        connection = self._connection = Connection(url)
        self._url = url
        self.address = connection.address  # without the password

        self.queues = Queues(connection)
        self.tasks = Tasks(connection, self.queues)
        self.activities = Activities(connection)
        self.seeds = Seeds(connection)
        self.drained = DrainedTasks(connection)
        self.schedules = Schedules(connection)
        self.definitions = Definitions(connection)
        self.code = Code(connection)
        self.kept_options = KeptOptions(connection)
        self.job = Job(connection)
        self.inbox = Inbox(connection)
        self.events = Events(connection)
        self.page_log = PageLog(connection)

        self.leases = Leases(connection)
        self.lists = Lists(connection, self.leases)
        self.left_out = LeftOutNotes(connection)
        self.origins = Origins(connection)
        self.subrequests = Subrequests(connection)
        self.overflow = Overflow(connection)
        self.memory = MemoryMeter(connection)

        self.overview = Overview(connection)
        self.whereabouts = Whereabouts(connection)
        self.notes = Notes(connection)

    @property
    def connections_made(self) -> int:
        """When this has grown, Redis may have restarted and lost what it was told."""
        return self._connection.connections_made

    def lessons(self, owner: str) -> Lessons:
        return Lessons(self._connection, owner)

    def director_wakeups(self) -> Wakeups:
        """For tasks that have started or are resumed. The caller closes it."""
        return Wakeups(self._url, ServerKey.WAKE_DIRECTOR)

    def worker_wakeups(self) -> Wakeups:
        """For tasks whose domains have become due. The caller closes it."""
        return Wakeups(self._url, ServerKey.WAKE_WORKERS)

    def now(self) -> float:
        """Seconds on Redis's clock, which all machines share."""
        return self._connection.now()

    def info(self, section: str) -> dict[str, Any]:
        return self._connection.info(section)

    def wait_until_saved(self, files: Path | None = None) -> None:
        """Returns once all earlier writes are in Redis's append-only file and replicas, if any.

        It is quicker with `files`, the folder of that file, for a Redis of our own.
        """
        wait_until_saved(self._connection, files)

    def rewrite_file(self) -> None:
        """The append-only file then holds nothing that has been deleted."""
        rewrite_file(self._connection)

    def close(self) -> None:
        self._connection.close()
