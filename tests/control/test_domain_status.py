"""What `status` says of a domain, held against what its server has seen."""

import threading
import time

from streamspider.frontier.domains import explaining
from tests.support.crawling import links
from tests.support.ports import free_port
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


def domain(rig, site):
    return next((one for one in rig.client.status().domains if one.name == site.host), None)


def once(rig, site, holds):
    return wait_for(lambda: (one := domain(rig, site)) and holds(one) and one, site.host)


def logged(site):
    """When each request began, on the clock that `status` speaks of."""
    offset = time.time() - time.monotonic()
    return [visit.start + offset for visit in list(site.visits)]


def failing(site, status, count, **answer):
    site.page("/robots.txt", "")
    return [site.page(f"/p{number}", "", status, **answer) for number in range(count)]


def test_the_next_request_is_the_one_that_the_server_then_sees(rig, new_site):
    delayed, asking, flaky, busy, down, banning = sites = [new_site() for _ in range(6)]
    asking.page("/robots.txt", "User-agent: *\nCrawl-delay: 0.7", content_type="text/plain")
    rig.submit(*(delayed.page(f"/p{number}", "fine") for number in range(50)), delay=0.6)
    rig.submit(*(asking.page(f"/p{number}", "fine") for number in range(50)))
    for site, status, count in (flaky, 500, 1), (busy, 503, 9), (down, 502, 9), (banning, 403, 50):
        rig.submit(*failing(site, status, count), retries=20)
    rig.start(patience=9)
    promised = {site.host: {} for site in sites}  # by how many requests had been seen

    def look():
        before = {site.host: len(site.visits) for site in sites}
        found = {one.name: one for one in rig.client.status().domains}
        for site in sites:
            one, seen = found.get(site.host), len(site.visits)
            is_ahead = one and one.next_request_at and one.next_request_at.timestamp() > time.time()
            if is_ahead and seen == before[site.host]:
                promised[site.host][seen] = one.next_request_at.timestamp()
        return all(len(times) > 4 for times in promised.values())

    wait_for(look, timeout=60)
    for site in sites:
        starts = logged(site)
        late = [starts[seen] - at for seen, at in promised[site.host].items() if seen < len(starts)]
        # A busy machine may make any request late, but none comes early, and not all are late.
        assert -0.05 < min(late) < 0.5, (site.visits[-1].path, late)


def test_a_site_that_asks_for_a_long_wait_is_on_top_of_a_finished_tasks_dead_hosts(rig, new_site):
    rig.start(patience=1)
    port = free_port()
    assert rig.crawl(*(f"http://127.0.9.{number}:{port}/" for number in range(1, 8))).failed == 7
    healthy, limited = new_site(), new_site()
    rig.submit(healthy.page("/", "fine"), delay=100)
    rig.submit(*failing(limited, 429, 3, headers={"Retry-After": "600"}))
    once(rig, limited, lambda one: one.state == "backing off")
    first, second, *dead = rig.client.status().domains
    assert (first.name, first.error, second.name) == (limited.host, "HTTP 429", healthy.host)
    assert abs(first.next_request_at.timestamp() - logged(limited)[-1] - 600) < 5
    assert first.high + first.low + first.retrying == 3
    assert [(one.state, one.next_request_at) for one in dead] == [("idle", None)] * 7


def test_a_cancelled_task_leaves_no_request_to_come(rig, site):
    task = rig.submit(*failing(site, 403, 40))
    rig.start(patience=600)
    blocked = once(rig, site, lambda one: one.state == "blocked" and one.next_request_at)
    assert "next request in" in blocked.reason
    rig.client.cancel(task)
    after = once(rig, site, lambda one: one.state == "idle")
    assert (after.high, after.low, after.retrying, after.next_request_at) == (0, 0, 0, None)
    assert "HTTP 403" in after.reason and "next request" not in after.reason


def test_a_domain_whose_only_url_waits_for_a_retry_is_listed(rig, site):
    task = rig.submit(*failing(site, 500, 1), retries=8)
    rig.start(patience=1200)
    found = once(rig, site, lambda one: one.retrying and not one.open_since)
    assert (found.state, found.high, found.low, found.retrying) == ("retrying", 0, 0, 1)
    assert abs(found.next_request_at.timestamp() - logged(site)[-1] - 40) < 5
    assert "HTTP 500" in found.reason
    rig.client.pause(task)
    assert (domain(rig, site).state, domain(rig, site).next_request_at) == ("paused", None)
    rig.client.cancel(task)
    wait_for(lambda: rig.redis.cli("EXISTS", f"spider:later-domains:{task}") == "0")


def test_a_paused_task_keeps_its_delay(rig, site):
    task = rig.submit(site.page("/", links("/a")), delay=20)
    rig.start()
    once(rig, site, lambda one: site.visits and one.state == "waiting")
    rig.client.pause(task)
    found = domain(rig, site)
    assert (found.state, found.delay, found.high, found.next_request_at) == ("paused", 20, 1, None)


def test_a_site_that_never_answers_is_not_called_fetching(rig, site, monkeypatch):
    monkeypatch.setattr(explaining, "SLOW_MS", 200)
    over = threading.Event()
    site.page("/robots.txt", "")
    site.fallback(lambda visit: over.wait(60) and Answer())
    rig.submit(site.url("/a"), site.url("/b"), retries=20)
    rig.start(timeout=2, patience=60)
    try:
        slow = once(rig, site, lambda one: one.state == "slow" and site.count("/a"))
        assert slow.open_since.timestamp() <= logged(site)[1] + 0.05
        again = once(rig, site, lambda one: one.open_since and site.count("/b"))
        assert again.state == "retrying" and again.error in again.reason
    finally:
        over.set()
    wait_for(lambda: not any(one.error for one in rig.client.status().domains))


def test_every_request_that_fails_is_counted_once(rig, site):
    site.route("/robots.txt", lambda visit: Answer("", 500 if len(site.visits) == 1 else 200))
    site.route("/flaky", lambda visit: Answer("ok", 500 if site.count("/flaky") < 3 else 200))
    task = rig.crawl(site.url("/flaky"), site.page("/broken", "", 500), site.url("/gone"))
    errors = len(site.visits) - 2  # robots.txt and /flaky have each answered once
    wait_for(lambda: not rig.client.status().totals["leases"])
    totals = rig.client.status().totals
    assert (totals["failed"], totals["failed_tries"]) == (2, errors - 2)
    assert rig.redis.cli("EXISTS", f"spider:later-domains:{task.id}") == "0"
