"""The name of every Redis key, for Python and for the Lua scripts alike.

A name that ends in a colon is a prefix. All of these are stored by released versions, so a name
here never changes. docs/architecture.md says what each key holds.
"""

from __future__ import annotations

from enum import StrEnum

from streamspider.model import DEFAULT_TASK

PREFIX = "spider:"


class TaskKey(StrEnum):
    """State that belongs to a task or to all tasks, whatever their domains."""

    TASK = "spider:task:"
    TASKS = "spider:tasks"
    SEEDS = "spider:items:"
    UPLOAD = "spider:staging:"
    SEEDING = "spider:seeding"
    WAKING = "spider:waking"
    DRAINED = "spider:drained"
    FINISHED = "spider:finished"
    RETRIED = "spider:retried:"
    SCOPE = "spider:scope:"
    LESSONS = "spider:lessons:"
    QUEUE = "spider:queue:"
    QUEUES = "spider:queues"
    SCHEDULE = "spider:schedule:"
    SCHEDULES = "spider:schedules"
    CODE = "spider:code"
    CODE_USERS = "spider:code-users:"
    EVENTS = "spider:events"
    VERDICTS = "spider:verdicts"
    PAGE_LOG = "spider:log"
    TOTALS = "spider:totals"
    PUSHED_URLS = "spider:seeds"
    INBOX = "spider:inbox"
    INBOX_TAKEN = "spider:taken"
    WEBHOOK_SECRET = "spider:webhook-secret"


class DomainKey(StrEnum):
    """State that could be divided by top domain: entries, leases and politeness."""

    DOMAIN = "spider:domain:"
    ORIGIN = "spider:origin:"
    DUE = "spider:due"
    TURNS = "spider:turns:"
    DELAYS = "spider:delays:"
    CONNECTIONS = "spider:connections:"
    TROUBLED = "spider:troubled"
    FAILING = "spider:failing"
    SUFFIX_LEASES = "spider:pools"
    PARKED = "spider:parked:"
    HIGH_LIST = "spider:higher:"
    LOW_LIST = "spider:lower:"
    TASK_DOMAINS = "spider:task-domains:"
    RETRIES = "spider:later:"
    RETRY_DOMAINS = "spider:later-domains:"
    RETRY_TASKS = "spider:later"
    SEEN = "spider:seen:"
    LEFT_OUT = "spider:left-out:"
    SUBREQUESTS = "spider:subrequests:"
    COOKIES = "spider:cookies:"
    LEASE = "spider:lease:"
    LEASES = "spider:leases"
    HELD = "spider:held:"
    PUSHED_DOMAINS = "spider:domains"
    EXPECTED = "spider:expected"
    STAGED = "spider:staged"
    STAGED_CHUNK = "spider:staged:"
    SPILLED = "spider:spilled"
    CHUNKS = "spider:chunks:"
    SPENT = "spider:spent"


class ServerKey(StrEnum):
    """State about this Redis and the workers that use it."""

    FORMAT = "spider:format"
    STATE = "spider:state"
    WORKER = "spider:worker:"
    WORKERS = "spider:workers"
    DRAINING = "spider:draining:"
    KILLED = "spider:killed:"
    WAKE_DIRECTOR = "spider:wake-director"
    WAKE_WORKERS = "spider:wake-workers"
    HOLD_UPS = "spider:hold-ups"
    REJECTED = "spider:rejected"
    MISPLACED = "spider:misplaced:"


def list_key(task_id: str, domain: str, priority: str) -> str:
    """As in lua/includes/lists.lua."""
    if task_id == DEFAULT_TASK:
        return f"{domain}.{priority}"
    return f"{PREFIX}{priority}:{task_id}/{domain}"


def definition_keys(task_id: str) -> tuple[str, str, str]:
    """For the id `<kind>:<name>`: the hash of texts in force, its field, the list of versions."""
    kind, _, name = task_id.partition(":")
    return f"{PREFIX}{kind}s", name, f"{PREFIX}{kind}-versions:{name}"
