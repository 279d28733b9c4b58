"""Drafted rules cover a whole site, today's articles and tomorrow's."""

import subprocess
import sys
from importlib.util import find_spec

import pytest

from streamspider.config.settings import WorkerOptions
from streamspider.news.rules.site_rules import parse_rules
from streamspider.news.spider.roles import Role, Roles
from streamspider.news.suggest import MAX_SAMPLED_PAGES, draft_rules
from streamspider.parse.urls import host_of
from tests.director.test_rounds import add_site, next_round
from tests.news.rounds import HTML, links, story

SECTIONS = ("world", "business", "sport")
# Without feeds, tags or an archive page, only a section's own paging leads to its older articles.
IN_SECTIONS = """
ARTICLE_URL = "{category}/{slug}/"
ARTICLE_SAVE_AS = "{category}/{slug}/index.html"
CATEGORY_URL = "{slug}/"
CATEGORY_SAVE_AS = "{slug}/index.html"
PAGINATION_PATTERNS = (
    (1, "{url}", "{save_as}"),
    (2, "{base_name}/page/{number}/", "{base_name}/page/{number}/index.html"),
)
DIRECT_TEMPLATES = []
AUTHOR_SAVE_AS = ""
"""


def drafted(site):
    return draft_rules(site.url(), WorkerOptions(), [host_of(site.url())], delay=0)


def write_article(folder, section, title, day):
    text = "".join(
        f"<p>Part {n} of {title}. The council met and agreed, after a long debate, to mend the "
        f"old bridge, which {title} had closed for {day * n} days.</p>"
        for n in range(6)
    )
    head = f"<title>{title}</title><meta name=date content='2024-03-{day:02} 10:15'>"
    (folder / section).mkdir(parents=True, exist_ok=True)
    (folder / section / f"{day}.html").write_text(f"<html><head>{head}</head><body>{text}</body>")


def build(folder, site, settings):
    (folder / "settings.py").write_text(
        f"SITEURL = {site.url('')!r}\nSITENAME = 'The Daily'\nAUTHOR = 'Ann Lee'\n"
        "TIMEZONE = 'UTC'\nTHEME = 'notmyidea'\nDEFAULT_PAGINATION = 3\nSUMMARY_MAX_LENGTH = 12\n"
        "FEED_ALL_ATOM = CATEGORY_FEED_ATOM = AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = None\n"
        + settings
    )
    command = [sys.executable, "-m", "pelican", "content", "-q", "-s", "settings.py", "-o", "out"]
    subprocess.run(command, cwd=folder, check=True)
    for file in (folder / "out").rglob("*.html"):
        path = "/" + file.relative_to(folder / "out").as_posix()
        # The theme credits its makers, and a test site links to no other host.
        page = file.read_text().replace('href="https://', 'href="#')
        for address in {path, path.removesuffix("index.html")}:
            site.page(address, page, content_type=HTML)


@pytest.mark.skipif(not find_spec("pelican"), reason="pelican is not installed")
@pytest.mark.parametrize("settings", ["", IN_SECTIONS], ids=["flat", "in sections"])
def test_rules_drafted_for_a_pelican_site_collect_every_article(rig, site, tmp_path, settings):
    titles = {f"Harbour ferry adds night crossing {chr(96 + day) * 3}": day for day in range(1, 25)}
    for title, day in titles.items():
        write_article(tmp_path / "content", SECTIONS[day % 3], title, day)
    site.page("/", links(*(f"/{section}/" for section in SECTIONS)))
    build(tmp_path, site, settings)
    text = drafted(site).text
    name = "site:" + parse_rules(text, "draft").name
    add_site(rig.start(), text + "delay: 0")

    def collected():
        return sorted(item.fields["title"] for item in rig.client.items(name))

    assert collected() == sorted(titles), text
    write_article(tmp_path / "content", "sport", "Cup final", 26)
    write_article(tmp_path / "content", "science", "Eclipse", 27)
    site.page("/", links(*(f"/{section}/" for section in (*SECTIONS, "science"))))
    build(tmp_path, site, settings)
    next_round(rig, name)
    assert collected() == sorted([*titles, "Cup final", "Eclipse"]), text
    assert rig.client.status().warnings == []


def publish(site, lists):
    """`lists` maps each list's path to its links. A link that is no list is a dated article."""
    for path, targets in lists.items():
        site.page(path, links(*targets))
        for target in set(targets) - set(lists):
            site.page(target, story(target, byline="<span class=time>2024-03-05 10:15</span>"))


def roles(site, text, *paths):
    of = Roles(parse_rules(text, "draft")).of
    return [of(site.url(path)) for path in paths]


def test_a_pattern_is_narrowed_only_for_lists_that_look_the_same_and_says_so(site):
    posts = [f"/the-ferry-sails-at-{word}/" for word in ("dawn", "noon", "dusk", "night")]
    lists = {"/world/": posts[:2], "/real-estate/": posts[2:], "/about-us/": []}
    publish(site, {"/": [*lists, "/gone/"], **lists})
    site.page("/gone/", "", 404)
    text, notes = drafted(site)
    assert roles(
        site, text, "/cup-final/", "/world/", "/sport/", "/real-estate/", "/about-us/"
    ) == [
        Role.ARTICLE,
        *[Role.LIST] * 3,
        Role.IGNORED,
    ]
    for said in (
        "may leave out",
        "nor lists: /about-us/",
        "articles: /real-estate/",
        "read: /gone/",
    ):
        assert any(said in note for note in notes), notes


def test_sections_beyond_those_read_are_covered_and_named(site):
    names = [f"{a}{b}desk" for a in "abcdefgh" for b in "abcde"]
    lists = {f"/{name}/": [f"/{name}/{n}00001", f"/{name}/?page=2"] for n, name in enumerate(names)}
    paged = {f"/{name}/?page=2": [f"/{name}/{n}00002"] for n, name in enumerate(names)}
    publish(site, {"/": list(lists), **lists, **paged})
    text, notes = drafted(site)
    assert len(site.paths()) == MAX_SAMPLED_PAGES + 1
    found = roles(site, text, "/hedesk/", "/hedesk/?page=7", "/hedesk/3900001")
    assert found == [Role.LIST, Role.LIST, Role.ARTICLE]
    assert notes[-1].startswith("Not read, as a draft stops at 30 pages: /")
