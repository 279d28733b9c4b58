"""A site with its archive, its flag and its neighbours, through the whole loop."""

from streamspider.news import sites
from tests.director.test_rounds import add_site, articles, next_round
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
