"""One odd page, rule or pushed value ends as a failure of its own, and the crawl goes on."""

import pytest

from tests.support.waiting import wait_for

# No label may be this long, so the resolver refuses the name without asking any server.
NO_SUCH_HOST = "x" * 64 + ".invalid"

HALF_AN_EMOJI = """
from streamspider import Blocked, Spider

spider = Spider("half")

@spider.stage
def page(response):
    raise Blocked("\\ud83d")
"""


def test_a_name_that_does_not_resolve_is_tried_again_and_its_task_ends(rig, site):
    rig.start(patience=1)
    task = rig.crawl(f"http://{NO_SUCH_HOST}/", site.page("/", "ok"))
    assert (task.fetched, task.failed) == (1, 1)
    assert "does not resolve" in rig.pages(task)[f"http://{NO_SUCH_HOST}/"].error
    with rig.redis.client() as redis:
        assert b'"probes": 0' not in redis.hget(f"spider:origin:http://{NO_SUCH_HOST}", "health")


def test_odd_lines_in_robots_txt_leave_its_other_rules_in_force(rig, new_site):
    lines = ["Crawl-delay: nan", "Crawl-delay: -5", "Disallow: //[", "Allow: http://[x/"]
    seeds = []
    for line in lines:
        site = new_site()
        site.page("/robots.txt", f"User-agent: *\n{line}\nDisallow: /no", content_type="text/plain")
        seeds += [site.page("/", "ok"), site.page("/no", "no")]
    task = rig.crawl(*seeds)
    assert (task.fetched, task.failed) == (len(lines), len(lines))


def test_half_an_emoji_in_a_spiders_reason_reaches_redis(rig, site, tmp_path):
    (tmp_path / "half.py").write_text(HALF_AN_EMOJI)
    rig.start(files=[tmp_path / "half.py"], patience=1)
    task = rig.crawl(*(site.page(f"/{n}", "no") for n in range(5)), spider="half", retries=0)
    assert (task.fetched, task.failed) == (0, 5)
    assert "blocked: ?" in rig.client.status().domains[0].reason


@pytest.mark.parametrize(
    "entries",
    [
        ["@1 0 0 0 http://", "@1 0 0 0 http://[/", '@1 0 0 0 {url} {{"headers":3}}'],
        ['@1 0 0 0 {url} {{"attempts":"x"}}', '@1 0 0 0 {url} {{"stage":[1]}}'],
        ['@1 0 0 0 {url} {{"meta":7}}', '@1 0 0 0 {url} {{"robots_for":7}}'],
    ],
)
def test_a_damaged_entry_is_set_aside(rig, site, entries):
    url, good = site.page("/odd", "<a href=/other>"), site.page("/", "ok")
    rig.start()
    with rig.redis.client() as redis:
        redis.rpush(f"{site.host}.higher", *(one.format(url=url) for one in entries), good)
        redis.sadd("spider:domains", site.host)
        wait_for(lambda: rig._errors or redis.xlen("spider:rejected") == len(entries))
    wait_for(lambda: rig._errors or good in rig.pages())
    assert (rig._errors, site.count("/odd")) == ([], 0)


def test_an_error_of_our_own_fails_only_its_url(rig, new_site, monkeypatch):
    def choke(*_):
        raise OverflowError("an odd header")

    monkeypatch.setattr("streamspider.fetch.cookies.CookieJar.update", choke)
    odd = new_site().page("/", "ok", headers={"Set-Cookie": "a=b"})
    task = rig.crawl(odd, new_site().page("/", "ok"))
    assert (task.fetched, task.failed) == (1, 1)
    assert rig.pages(task)[odd].error.startswith("OverflowError: an odd header")


def test_a_long_retry_after_is_remembered_to_its_end(rig, site):
    rig.crawl(site.page("/", "later", 429, {"Retry-After": "7200"}))
    with rig.redis.client() as redis:
        key = f"spider:domain:{site.host}"
        assert int(redis.hget(key, "trouble")) / 1000 - redis.time()[0] > 7200
        assert wait_for(lambda: max(redis.ttl(key), 0)) > 7200
