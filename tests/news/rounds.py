"""Drives the news handler as a worker does, over pages held in a dictionary."""

import zlib
from collections import Counter, deque
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace

from streamspider.config.settings import TaskOptions
from streamspider.model import Entry, HttpResponse, Page, Record, Request
from streamspider.news.model import Article, Sequel
from streamspider.news.rules.site_rules import parse_rules
from streamspider.news.spider.handler import NewsHandler
from streamspider.parse.urls import path_of

ORIGIN = "http://news.test"
HTML = "text/html; charset=utf-8"
_task_numbers = count()


def reply(status=200, content_type=HTML, **headers):
    return HttpResponse(status, [("content-type", content_type), *headers.items()], b"", 0.0, 0.0)


def read(page, rules=None, url=f"{ORIGIN}/news/1.html", seed=False, store=None):
    """What the spider makes of one page, with its article as `article`."""
    text = rules and f"start: {ORIGIN}/\n{rules}"
    options = parse_rules(text, "site.yaml").task_options() if text else TaskOptions(spider="news")
    body = page.encode() if isinstance(page, str) else page
    handler = NewsHandler(options, store, lambda name: text)
    parsed = handler.handle(Entry(Request(url), seed=seed), reply(), body)
    values = {one.name: getattr(parsed, one.name) for one in fields(parsed)}
    return SimpleNamespace(**values, article=article_of(parsed))


def article_of(parsed):
    return next((one for one in parsed.attachments if isinstance(one, Article)), None)


def story(name, head="", byline="", tail=""):
    sentence = f"The council met on {name} and agreed, after a long debate, to mend the old bridge."
    paragraphs = "".join(f"<p>Part {n}. {sentence} {sentence}</p>" for n in range(5))
    return (
        f"<html lang=en><title>Report on {name} - The Daily</title>{head}"
        f"<article><h1>Report on {name}</h1>{byline}<div class=story>{paragraphs}</div></article>"
        f"{tail}"
    )


def links(*paths, head=""):
    items = "".join(f'<li><a href="{path}">A link to {path}</a>' for path in paths)
    return f"<title>The Daily</title>{head}<ul>{items}</ul>"


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat(timespec="seconds")


def sitemap(entries, root="urlset", tag="url"):
    """`entries` maps a path to its lastmod, or to None."""
    rows = (
        f"<{tag}><loc>{ORIGIN}{path}</loc>{f'<lastmod>{when}</lastmod>' if when else ''}</{tag}>"
        for path, when in entries.items()
    )
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(rows)}</{root}>'


@dataclass
class Round:
    fetched: list = field(default_factory=list)
    unchanged: list = field(default_factory=list)
    missing: list = field(default_factory=list)
    articles: list = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)

    def under(self, folder):
        return sorted(path for path in self.fetched if path.startswith(folder))


def run(pages, store, rules=None, sitemaps=(), archive=False, long_ago=timedelta()):
    """A round under `rules`, else a plain crawl.

    A page given as ("redirect", path) redirects, and one given as a number fails with that status.
    """
    text = None if rules is None else f"start: {ORIGIN}/\n{rules}"
    options = parse_rules(text, "site.yaml").task_options(archive) if text else TaskOptions()
    name = f"site:{options.site}@" if text else "task-"
    handler = NewsHandler(options, store, lambda name: text)
    handler.sitemaps_of = lambda url: [ORIGIN + path for path in sitemaps]
    high, low = deque([Entry(Request(f"{ORIGIN}/"), seed=True)]), deque()
    seen, result, task = {(f"{ORIGIN}/", "")}, Round(), f"{name}{next(_task_numbers):06}"
    records = []

    def queue(parsed, entry):
        plain = [Request(link, high=True) for link in parsed.high_links]
        for request in (*plain, *map(Request, parsed.low_links), *parsed.requests):
            if request.url.startswith(ORIGIN) and (request.url, request.key) not in seen:
                seen.add((request.url, request.key))
                (high if request.high else low).append(Entry(request, entry.depth + 1))

    while (high or low) and len(result.fetched) < (options.max_pages or 10**6):
        entry = (high or low).popleft()
        url, path = entry.request.url, path_of(entry.request.url)
        if recalled := handler.recalled(entry):
            queue(recalled, entry)
            continue
        page = pages.get(path)
        result.fetched.append(path)
        row = Page(task, len(result.fetched), url, datetime.now(UTC) - long_ago, 200)
        if page is None or isinstance(page, int):
            result.missing.append(path)
            records.append(Record(replace(row, status=page or 404, error="HTTP error")))
            continue
        if isinstance(page, tuple):
            records.append(Record(replace(row, status=301, redirect_to=ORIGIN + page[1])))
            request = replace(entry.request, url=ORIGIN + page[1])
            high.appendleft(replace(entry, request=request, chain=(*entry.chain, url)))
            continue
        body = page.encode() if isinstance(page, str) else page
        etag = f'"{zlib.crc32(body)}"'
        if handler.extra_headers(entry).get("If-None-Match") == etag:
            result.unchanged.append(path)
            parsed = handler.handle(entry, reply(304), b"")
        else:
            parsed = handler.handle(entry, reply(etag=etag), body)
        result.counts.update(parsed.counts)
        result.articles += filter(None, [article_of(parsed)])
        for longer in (one.article for one in parsed.attachments if isinstance(one, Sequel)):
            result.articles = [longer if one.url == longer.url else one for one in result.articles]
        records.append(parsed.record(replace(row, headers=reply().headers, body=body)))
        queue(parsed, entry)
    store.write(records)
    return result
