"""Values that both Python and the Lua scripts need. A script writes one as `Constant.NAME`."""

from __future__ import annotations

from streamspider.frontier.keys import PREFIX
from streamspider.model import DEFAULT_TASK
from streamspider.policy.health import RUN

# Layout 3; keys are 64 bits of BLAKE2b; URLs are normalised by version 1 of parse/urls.py.
FORMAT = "layout=3 hash=blake2b-64 normaliser=1"
# Its data is read as it is. But its workers know neither referrers in entries nor crowds.
OLDER_FORMAT = "layout=2 hash=blake2b-64 normaliser=1"
# No request starts later than this after its lease was asked for. That bounds how long a pause
# takes, how long one task keeps a domain, and what a worker can do after it was frozen.
START_WINDOW_S = 1.5
# A worker that has not called for this long is taken for dead.
SILENCE_S = 10.0
# A lease that is not renewed for this long goes back.
LEASE_LIFETIME_S = 30.0
ROBOTS_FRESH_S = 86400
# How an entry begins, unlike a URL that was pushed by hand.
ENTRY_MARK = "@1"
# The task `default` keeps its entries in `<domain>.higher` and `<domain>.lower`.
HIGH, LOW = "higher", "lower"
# Fields of a task's hash, each followed by a rule: the links that it has left out and noted, and
# those that were only counted.
NOTED, UNNOTED = "left_out:", "left_out_more:"

FOR_SCRIPTS: dict[str, str | int] = {
    "FORMAT": FORMAT,
    "OLDER_FORMAT": OLDER_FORMAT,
    "KEY_PREFIX": PREFIX,
    "DEFAULT_TASK": DEFAULT_TASK,
    "ENTRY_MARK": ENTRY_MARK,
    "HIGH": HIGH,
    "LOW": LOW,
    "NOTED": NOTED,
    "UNNOTED": UNNOTED,
    "START_WINDOW_MS": round(START_WINDOW_S * 1000),
    "LEASE_LIFETIME_MS": round(LEASE_LIFETIME_S * 1000),
    "ROBOTS_FRESH_MS": ROBOTS_FRESH_S * 1000,
    "ORIGIN_TTL_MS": 86400 * 1000,
    "RUN": RUN,
}
