"""A site with its archive, its flag and its neighbours, through the whole loop."""

from streamspider.news import sites
from streamspider.store.tables import bodies
from tests.director.test_rounds import add_site, articles, next_round
from tests.news.rounds import links, story
from tests.support.newsroom import Newsroom
from tests.support.waiting import wait_for


def test_a_site_pauses_shows_and_includes_its_archive(rig, site):
    room, client = Newsroom(site), rig.client
    old, today = room.publish(12, archived=True), room.publish(3)
    add_site(rig.start(), room.rules())
    client.pause("site:daily")
    asked = len(site.paths())
    archive = sites.fill_archive(client._backend, "daily")
    shown = client.status().sites[0].archive
    assert (shown.id, shown.state) == (archive, "paused")

    client.add_site(room.rules(delay=0.2))
    client.resume("site:daily")
    wait_for(lambda: len(site.paths()) > asked)
    client.pause("site:daily")
    assert client.task(archive).state == "paused"

    client.add_site(room.rules())
    client.resume("site:daily")
    rig.wait(archive)
    assert client.status().sites[0].archive is None
    assert sorted(item.url for item in client.items("site:daily")) == sorted(old | today)


def test_a_save_keeps_the_flag_unless_it_replaces_the_rule_that_missed(rig, site):
    room, client = Newsroom(site), rig.client
    room.publish(3, box="redesigned")
    add_site(rig.start(), room.rules())
    client.pause("site:daily")
    client.add_site(room.rules(more="max_pages: 50\n"))
    assert '"text" rule found nothing' in client.status().sites[0].warning
    client.resume("site:daily")
    next_round(rig)
    assert '"text" rule found nothing' in client.status().sites[0].warning
    client.add_site(room.rules().replace("div.story", "div.redesigned"))
    assert client.status().sites[0].warning is None
    assert len(articles(rig)) == 3


def test_the_archive_reaches_what_lies_behind_stored_articles(rig, site):
    site.page("/", links("/news/1.html", "/news/4.html"))
    for n, next in (1, 2), (2, 3), (3, 1), (4, 5), (5, 4):
        site.page(f"/news/{n}.html", story(f"day {n}", tail=links(f"/news/{next}.html")))
    add_site(rig.start(), f"name: daily\nstart: {site.url()}\ndelay: 0\narticles: /news/")
    backend = rig.client._backend
    key = rig.pages()[site.url("/news/4.html")].key
    backend.store.database.transact(
        lambda sql: sql.execute(bodies.delete().filter_by(page_key=key))
    )
    first = rig.wait(sites.fill_archive(backend, "daily"))
    assert (first.items, len(articles(rig))) == (3, 5)
    # Only the one without a stored body was fetched again.
    assert [site.count(f"/news/{n}.html") for n in range(1, 6)] == [1, 1, 1, 2, 1]


def test_a_second_site_on_a_host_is_told_where_its_articles_are(rig, site):
    room = Newsroom(site)
    room.publish(3)
    add_site(rig.start(), room.rules())
    add_site(rig, room.rules().replace("name: daily", "name: second"))
    for _ in range(2):  # the second time, its lists are unchanged
        daily, second = rig.client.status().sites
        assert (daily.note, second.warning) == (None, None)
        assert "the site daily stored first" in second.note
        next_round(rig, "site:second")


def test_what_a_retry_stores_is_the_sites(rig, site):
    site.page("/", links("/news/1.html"))
    site.page("/news/1.html", "", 404)
    add_site(rig.start(), f"name: daily\nstart: {site.url()}\ndelay: 0\narticles: /news/")
    url = site.page("/news/1.html", story("day 1"))
    rig.wait(rig.client.retry("site:daily"))
    assert list(articles(rig)) == [url]
