"""The backup and restore of docs/redis.md."""

import contextlib
import shutil
import sqlite3

from tests.support.crawling import Rig, links
from tests.support.waiting import wait_for


def test_a_backup_of_a_running_crawl_with_overflow_finishes_with_every_page(tmp_path, site):
    live, restored = tmp_path / "live", tmp_path / "restored"
    (restored / "redis").mkdir(parents=True)
    paths = [f"/{number}?{'x' * 1900}" for number in range(1200)]
    hubs = [site.page(f"/hub{n}", links(*paths[n::6])) for n in range(6)]
    for path in paths:
        site.page(path, "<title>leaf</title>")
    with Rig(live, "--appendonly", "yes", "--maxmemory", "3500kb") as rig:
        rig.start()
        task = rig.submit(*hubs)
        rig.pages(task)
        with contextlib.closing(sqlite3.connect(live / "pages.db")) as store:
            wait_for(lambda: rig.redis.cli("HLEN", "spider:spilled") != "0")
            assert rig.redis.cli("BGSAVE") == "Background saving started"
            store.execute("VACUUM INTO ?", [str(restored / "pages.db")])
        wait_for(lambda: "rdb_bgsave_in_progress:0" in rig.redis.cli("INFO", "persistence"))
        shutil.copy(live / "redis" / "dump.rdb", restored / "redis")
    with Rig(restored, "--appendonly", "no") as rig:
        assert rig.redis.cli("HLEN", "spider:spilled") != "0"
        assert rig.start().wait(task, 120).fetched == 1206
        assert rig.pages(task).keys() == {*hubs, *map(site.url, paths)}
