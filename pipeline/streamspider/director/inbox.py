"""Takes the tasks that other programs push to `spider:inbox`."""

from __future__ import annotations

import logging
import threading
from concurrent.futures import Future

from streamspider.errors import InputError, StreamspiderError
from streamspider.frontier.tasks.seeds import Intake, Letter
from streamspider.store.store import Store

_MOST = 20  # per tick
# A longer message takes seconds, so it is read on a thread while the housekeeping goes on.
_LONG_BYTES = 100_000

log = logging.getLogger(__name__)


class Inbox:
    def __init__(self, intake: Intake, store: Store) -> None:
        self._intake, self._store = intake, store
        self._long: tuple[Letter, Future[str | None]] | None = None

    def read(self) -> bool:
        """True if there is more to do."""
        if self._long is None:
            letter = self._intake.next_letter()
        elif self._long[1].done():
            (done, refusal), self._long = self._long, None
            letter = self._intake.next_letter(done, refusal.result())
        else:
            return False
        for _ in range(_MOST):
            if letter is None:
                return False
            if len(letter.message) > _LONG_BYTES:
                self._long = letter, Future()
                threading.Thread(target=self._take_aside, args=self._long, daemon=True).start()
                return False
            letter = self._intake.next_letter(letter, self._take(letter))
        return True

    def _take_aside(self, letter: Letter, refusal: Future[str | None]) -> None:
        try:
            refusal.set_result(self._take(letter))
        except Exception as error:
            refusal.set_exception(error)

    def _take(self, letter: Letter) -> str | None:
        """Submits the letter's task, or says why it cannot be. Outages raise."""
        from streamspider.protocol.tasks import read_task  # protobuf is slow to import
        from streamspider.submission import submit

        try:
            submit(self._intake.connection, self._store, read_task(letter.message, letter.id))
        except InputError as error:
            return str(error).encode(errors="backslashreplace").decode()
        except StreamspiderError:
            raise
        except Exception as error:  # whatever is in it, one message must not block the rest
            log.exception("a message of the inbox is set aside")
            return f"it cannot be read ({type(error).__name__})"
        return None
