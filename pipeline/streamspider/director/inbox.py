"""Takes the tasks that other programs push to `spider:inbox`."""

from __future__ import annotations

from streamspider.errors import InputError
from streamspider.frontier.intake import Intake
from streamspider.store.store import Store

_MOST = 20  # per tick


def read_inbox(intake: Intake, store: Store) -> bool:
    """True if there is more to do."""
    letter = intake.next_letter()
    for _ in range(_MOST):
        if letter is None:
            return False
        from streamspider.control.submission import submit
        from streamspider.protocol.tasks import read_task  # protobuf is slow to import

        reason = None
        try:
            submit(intake.connection, store, read_task(letter.message, letter.id))
        except InputError as error:
            reason = str(error)
        letter = intake.next_letter(letter, reason)
    return True
