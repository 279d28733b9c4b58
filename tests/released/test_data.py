"""A crawl that release 0.1.0 left half done reads the same today, and is finished the same.

`make_data.py` says what the data holds.
"""

import shutil

import pytest

from streamspider import Client
from tests.released import outputs
from tests.released.sites import serving, url
from tests.released.snapshots import check_outputs, differences
from tests.released.stores import DATA, SPIDERS, released_rig
from tests.support.commands import Shell
from tests.support.sql_servers import KINDS
from tests.support.waiting import wait_for

# A new round reads these again.
REVISITED = {url("notes", "/daily"), url("news"), url("news", "/list/1")}

# The release answered these vaguely, or by a guess. Its data has no record of links left out.
CORRECTED = {
    url("library", "/skip/1"): ("excluded", "it matches --exclude /skip/"),
    url("library", "/unlinked"): ("not known", "from an earlier release"),
    url("hook"): ("not known", "scope is not kept"),
}


@pytest.fixture
def sites():
    with serving() as servers:
        yield servers


def finish(client, sites):
    """Waits until a running job has done all that was left, and one more round of each series."""

    def is_idle():
        status = client.status()
        pushed = sum(status.totals[name] for name in ("new_seeds", "new_domains", "inbox"))
        series = [*status.sites, *status.schedules]
        return (
            not (pushed or status.totals["leases"])
            and all(task.finished_at for task in status.tasks if task.id != "default")
            and not client.task("default").pending
            and all(one.next_round_at > client.task("inbox").submitted_at for one in series)
        )

    client.resume("paused")
    client.retry("done", id="retried")
    wait_for(lambda: any(task.id == "inbox" for task in client.tasks()), "the inbox to be read", 90)
    wait_for(is_idle, "the work to end", 60)
    wait_for(
        lambda: sum(b'"completed"' in one.body for one in sites["hook"].visits) == 2, "webhooks", 30
    )


def check_the_end(flags, sites, stored):
    found = outputs.after_work(flags, sites)
    check_outputs("finished", found)
    assert {request["url"] for request in found["requests"]} & stored == REVISITED


def check_the_start(kind, flags, client):
    found = outputs.before_work(flags, client)
    for address, (verdict, words) in CORRECTED.items():
        [answer] = found[f"why {address}"]
        assert (answer["verdict"], words in answer["explanation"]) == (verdict, True), answer
    check_outputs(kind, found, corrected=[f"why {address}" for address in CORRECTED])


def stored_urls(client):
    """But for the failure that is retried."""
    return {page.url for page in client.pages()} - {url("notes", "/mended")}


def test_the_check_allows_new_fields_and_names_all_else():
    released = {"rows": [{"a": 1, "b": 2}]}
    assert not list(differences(released, {"rows": [{"a": 1, "b": 2, "c": 3}]}))
    assert list(differences(released, {"rows": [{"a": 5}, {}]})) == [
        "/rows has 2 rows, not 1",
        "/rows/0/a is 5, not 1",
        "/rows/0/b is gone",
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_released_data_is_read_and_finished(kind, tmp_path, sites):
    with released_rig(kind, tmp_path) as rig:
        check_the_start(kind, rig.flags, rig.client)
        stored = stored_urls(rig.client)
        rig.start(files=[SPIDERS])
        finish(rig.client, sites)
        check_the_end(rig.flags, sites, stored)


@pytest.mark.flink
def test_run_finishes_a_released_data_folder(tmp_path, sites):
    with Shell(tmp_path) as shell:
        flags = ["--data", shutil.copytree(DATA / "sqlite", shell.data)]
        with Client(data=shell.data) as client:
            check_the_start("sqlite", flags, client)
            stored = stored_urls(client)
            job = shell.start(
                "run", "--no-web", "--allow-private", "--delay", 0, "--spiders", SPIDERS
            )
            job.wait_for_text("Running.")
            finish(client, sites)
            check_the_end(flags, sites, stored)
