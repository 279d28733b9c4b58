"""`retention` and `prune` as commands, and what many rounds leave behind."""

from datetime import UTC, datetime, timedelta

from streamspider.cli import pruning
from streamspider.director import retention as chore
from streamspider.store import retention
from tests.director.test_rounds import add_site, articles, make_due
from tests.store.samples import article_record, record
from tests.support.newsroom import Newsroom
from tests.support.rounds import write_rounds
from tests.support.tasks import command
from tests.support.waiting import wait_for


def test_the_age_is_suggested_remembered_and_applied_by_a_job(rig, site, monkeypatch):
    def retention_line():
        lines = command("doctor", *rig.flags).out.splitlines()
        return next((" ".join(line.split()) for line in lines if "Retention" in line), "")

    monkeypatch.setattr("streamspider.cli.doctor._browser", lambda options: iter(()))
    monkeypatch.setattr("streamspider.cli.doctor._java", lambda needed: iter(()))
    store = rig.client._backend.store
    write_rounds(store, 1, 100, datetime.now(UTC) - timedelta(days=40))
    assert (retention_line(), command("retention", *rig.flags).out) == ("", "off\n")
    rig.client.add_site(Newsroom(site).rules())
    assert retention_line().startswith("warning") and "retention 30d" in retention_line()
    for age, cause in {"30": "not a duration", "5m": "at least 1h"}.items():
        refused = command("retention", age, *rig.flags)
        assert (refused.status, cause in refused.err) == (2, True)
    command("retention", "30d", *rig.flags)
    assert retention_line().startswith("ok") and command("retention", *rig.flags).out == "30d\n"
    rig.start()
    wait_for(lambda: len(store.tasks(999, site="s0")) == retention.KEPT_ROUNDS)
    command("retention", "off", *rig.flags)
    assert retention_line().startswith("warning")


def test_a_site_goes_on_as_before_and_redis_keeps_nothing_of_its_rounds(rig, site, monkeypatch):
    monkeypatch.setattr(retention, "KEPT_ROUNDS", 1)
    monkeypatch.setattr(retention, "_GIVEN_UP", timedelta(0))
    monkeypatch.setattr(chore, "_ASK_EVERY_S", 0)
    room, store = Newsroom(site), rig.client._backend.store
    titles = room.publish(2)
    first = add_site(rig.start(), room.rules())

    def in_redis():
        """The size of each key but the two streams, which are trimmed to a length."""
        with rig.redis.client() as redis:
            wait_for(lambda: not redis.keys("*daily@*"))
            ways = {b"hash": redis.hlen, b"zset": redis.zcard, b"set": redis.scard}
            ways[b"list"] = redis.llen
            kinds = {key: redis.type(key) for key in redis.scan_iter() if b"worker" not in key}
            return {key: ways[kind](key) for key, kind in kinds.items() if kind in ways}

    def run_rounds(count):
        for _ in range(count):
            before = rig.client.task("site:daily").id
            make_due(rig, "site:daily")
            wait_for(lambda before=before: any(one.id > before for one in store.tasks(1)))
        return store.tasks(1)[0].id

    rig.client._backend.frontier.notes.note_retention("0.1s")
    run_rounds(1)
    sizes = in_redis()
    last = run_rounds(3)
    wait_for(lambda: in_redis().items() <= sizes.items())
    wait_for(lambda: [task.id for task in store.tasks(9)] == [last, first])
    site.visits.clear()
    new = room.publish(1)
    run_rounds(1)
    assert [site.url(path) for path in site.paths() if "news" in path] == list(new)
    assert {url: one["title"] for url, one in articles(rig).items()} == titles | new
    assert {rig.client.why(url)[0].verdict for url in (*titles, site.url("/"))} == {"fetched"}


def test_prune_takes_ages_by_kind_and_shows_its_progress(rig, monkeypatch):
    monkeypatch.setattr(pruning, "_SILENT_S", 0)
    old = datetime.now(UTC) - timedelta(days=10)
    records = [record(1, fetched_at=old, body=b"x", items=[{}]), article_record(2, fetched_at=old)]
    rig.client._backend.store.write(records)

    def prune(*ages):
        return command("prune", *(f"--older-than={age}" for age in ages), *rig.flags).err

    assert "choose from bodies, pages, items, articles" in prune("body=1d")
    assert "keep pages at least as long" in prune("1d", "bodies=never")
    assert "two ages" in prune("pages=1d,pages=2d")
    shown = prune("30d", "bodies=7d")
    assert "% through pages" in shown and "Deleted 1 bodies, 0 pages, 0 items, 0 articles" in shown
    assert "Deleted 2 pages, 1 items, 0 memos, 0 tasks." in prune("1d,articles=never")
    assert [item.fields["title"] for item in rig.client.items()] == ["Title 2"]
