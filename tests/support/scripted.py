"""Small pages that scripts fill, for tests of what a rendered page may ask for."""

import itertools
import json

CORS = {"Access-Control-Allow-Origin": "*"}


def fetching(*urls, links=(), head=""):
    """It asks for all at once, and writes `got <text>` or `failed <url>` for each."""
    anchors = "".join(f'<a href="{href}">link</a>' for href in links)
    return f"""<title>page</title>{head}<main></main>{anchors}<script>
    const write = (...words) => document.querySelector("main").append(words.join(" ") + ";");
    for (const url of {json.dumps(urls)})
      fetch(url).then(r => r.text()).then(text => write("got", text), () => write("failed", url));
    </script>"""


def data(site, path, text="data", **options):
    return site.page(path, text, **{"content_type": "text/plain", "headers": CORS, **options})


def robots(site, *lines):
    site.page("/robots.txt", "\n".join(["User-agent: *", *lines]), content_type="text/plain")


def text_of(page):
    return page.body.decode()


def gaps_before(site, is_first):
    """For each request that `is_first`, the time since the latest response to an earlier one."""
    visits = sorted(site.visits, key=lambda visit: visit.start)
    ends = list(itertools.accumulate((visit.end or float("inf") for visit in visits), max))
    return [one.start - end for one, end in zip(visits[1:], ends, strict=False) if is_first(one)]
