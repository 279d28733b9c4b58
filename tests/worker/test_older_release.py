"""A Redis that an older release has used, or still uses."""

import contextlib
import time

from streamspider.frontier.constants import FORMAT, OLDER_FORMAT
from streamspider.worker.leaser import Leaser


def test_a_worker_waits_for_older_ones_and_then_shuts_their_release_out(rig):
    with rig.redis.client(decode_responses=True) as redis:
        redis.set("spider:format", OLDER_FORMAT)
        redis.zadd("spider:workers", {"older": (time.time() + 600) * 1000})
        with contextlib.closing(Leaser(rig.config())) as leaser:
            assert not leaser.step().asked
            assert "older release" in " ".join(rig.client.status().warnings)
            assert redis.get("spider:format") == OLDER_FORMAT
            redis.zadd("spider:workers", {"older": (time.time() - 11) * 1000})
            assert leaser.step().asked
            assert "older release" not in " ".join(rig.client.status().warnings)
            assert redis.get("spider:format") == FORMAT
