"""The sites that the released data folder was crawling. Their addresses are stored in it."""

import fcntl
import gzip
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.webserver import Answer, WebServer

_NAMES = ("library", "busy", "down", "shop", "big", "notes", "news", "pushed", "hook")
HOSTS = {name: f"127.94.51.{number}" for number, name in enumerate(_NAMES, 1)}
PORT = 11945  # below those of `free_port` and of outgoing connections
_SENTENCE = "The council met on day {0} and agreed, after a long debate, to mend bridge {0}. "


def url(site, path="/"):
    return f"http://{HOSTS[site]}:{PORT}{path}"


@contextmanager
def serving():
    """Name to server. Test runs take turns, since the addresses are fixed."""
    with ExitStack() as stack:
        lock = stack.enter_context(Path(tempfile.gettempdir(), "streamspider-11945.lock").open("a"))
        fcntl.flock(lock, fcntl.LOCK_EX)
        sites = {
            name: stack.enter_context(WebServer(host, port=PORT)) for name, host in HOSTS.items()
        }
        for name in "busy", "down", "big", "notes", "pushed", "hook":
            sites[name].fallback(lambda visit: Answer(_page(visit.path)))
        sites["big"].page("/", _page("Index", *(f"/{number}" for number in range(24))))
        sites["pushed"].page("/later", _page("Later", "/first", "/linked"))
        _library(sites["library"])
        _shop(sites["shop"])
        publish(sites["news"], 10)
        yield sites


def _page(title, *paths):
    return f"<title>{title}</title>" + "".join(f'<a href="{one}">{one[1:]}</a>' for one in paths)


def _library(site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /staff\n", content_type="text/plain")
    first = "/tea", "/missing", "/old", "/staff", "/held", "/last", "/skip/1"
    site.page("/", _page("Library", *first), headers={"Set-Cookie": "reader=ada"})
    site.page(
        "/tea",
        gzip.compress(_page("茶, “tea”").encode("gb18030"), mtime=0),
        headers={"Content-Encoding": "gzip"},
        content_type="text/html; charset=gb18030",
    )
    site.page("/old", "", 301, {"Location": "/new"})
    site.page("/new", _page("New 🍵"))
    site.page("/held", _page("Held", "/", "/tea", "/missing", "/deep", "/skip/2", url("notes")))
    site.page("/last", _page("Last"))
    site.page("/deep", _page("Deep", "/too-deep"))


def _shop(site):
    site.page("/", _page("Shop", "/cups", "/pots"))
    for shelf in "/cups", "/pots":
        products = [f"{shelf}/{number}" for number in range(3)]
        site.page(shelf, _page(shelf, *products))
        for path in products:
            site.page(path, f"<h1>Product {path}</h1>")


def rules(title):
    return (
        f"name: daily\nstart: [{url('news')}]\nevery: 1d\ndelay: 0\ntimezone: Asia/Shanghai\n"
        "follow: ['/list/']\narticles: ['/(news|go)/\\d+']\n"
        f"fields: {{title: {title}, text: div.story, kicker: span.kicker}}\n"
    )


def publish(site, count):
    """The first article is linked through a redirect at first, and later by its other names."""
    paths = ["/go/0", *(f"/news/{day}" for day in range(1, count))]
    paths += ["/news/0", "/news/0-report"] * (count > 8)
    site.page("/go/0", "", 302, {"Location": "/news/0"})
    site.route("/", _list("home", "/list/1"))
    site.route("/list/1", _list(count, *paths))
    for day in range(count):
        site.page(
            f"/news/{day}",
            f"<html lang=en><title>Report {day} - The Daily</title>"
            f"<link rel=canonical href=/news/{day}-report><meta name=author content='Li Wei'>"
            f"<meta property=article:published_time content=2020-01-{day + 10}T08:30:00+08:00>"
            f"<article><h1>Report {day}</h1><span class=kicker>桥 {day}</span>"
            f"<div class=story><p>{_SENTENCE.format(day) * 4}</p></div></article>",
        )


def _list(version, *paths):
    def answer(visit):
        tag = f'"{version}"'
        status = 304 if visit.headers["If-None-Match"] == tag else 200
        return Answer(_page("The Daily", *paths), status, {"ETag": tag})

    return answer
