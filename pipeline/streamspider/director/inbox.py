"""Takes the tasks that other programs push to Redis's inbox."""

from __future__ import annotations

import logging
import threading
from concurrent.futures import Future

from streamspider.errors import InputError, StreamspiderError
from streamspider.frontier import Frontier, InboxMessage
from streamspider.store.store import Store

_MOST = 20  # per step
# A longer message takes seconds, so it is read on a thread while the housekeeping goes on.
_LONG_BYTES = 100_000

log = logging.getLogger(__name__)


class InboxReader:
    def __init__(self, frontier: Frontier, store: Store) -> None:
        self._frontier, self._store = frontier, store
        self._long: tuple[InboxMessage, Future[str | None]] | None = None

    def read(self) -> bool:
        """True if there is more to do."""
        if self._long is None:
            message = self._frontier.inbox.next()
        elif self._long[1].done():
            (done, refusal), self._long = self._long, None
            message = self._frontier.inbox.next(done, refusal.result())
        else:
            return False
        for _ in range(_MOST):
            if message is None:
                return False
            if len(message.content) > _LONG_BYTES:
                self._long = message, Future()
                threading.Thread(target=self._take_aside, args=self._long, daemon=True).start()
                return False
            message = self._frontier.inbox.next(message, self._take(message))
        return True

    def _take_aside(self, message: InboxMessage, refusal: Future[str | None]) -> None:
        try:
            refusal.set_result(self._take(message))
        except Exception as error:
            refusal.set_exception(error)

    def _take(self, message: InboxMessage) -> str | None:
        """Submits the message's task, or says why it cannot be. Outages raise."""
        from streamspider.protocol.tasks import read_task  # protobuf is slow to import
        from streamspider.submission import submit

        try:
            submit(self._frontier, self._store, read_task(message.content, message.id))
        except InputError as error:
            return str(error).encode(errors="backslashreplace").decode()
        except StreamspiderError:
            raise
        except Exception as error:  # whatever is in it, one message must not block the rest
            log.exception("a message of the inbox is set aside")
            return f"it cannot be read ({type(error).__name__})"
        return None
