"""A small shop that changes between looks, and a watch on it."""

import hashlib

from streamspider.store.watches.reading import Changes
from tests.support.webserver import Answer

SPIDER = """
from streamspider import Spider

spider = Spider("shop")

@spider.stage
def listing(response):
    for link in response.css("a.product::attr(href)").getall():
        yield response.follow(link, product)
    for link in response.css("a.next::attr(href)").getall():
        yield response.follow(link)

@spider.stage(key="sku", ignore="seen")
def product(response):
    yield {
        "sku": response.css("h1::text").get(),
        "price": response.css(".price::text").get(),
        "seen": __import__("time").time(),
    }
"""
LISTS = """
from streamspider import Spider
spider = Spider("shop")

@spider.stage(key="sku")
def listing(response):
    for one in response.css("li"):
        yield {"sku": one.css("a::text").get(), "price": one.css("b::text").get()}
    for link in response.css("a.next::attr(href)").getall():
        yield response.follow(link)
"""
WALL = Answer(
    "<title>Just a moment...</title><h1>Checking your browser before accessing</h1>"
    '<script src="/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1"></script>'
)


def with_etag(visit, body, **headers):
    tag = f'"{hashlib.sha1(body.encode()).hexdigest()}"'
    status = 304 if visit.headers["If-None-Match"] == tag else 200
    return Answer(body, status, {"ETag": tag, **headers})


class Shop:
    """Lists at / and /list/N, products at /p/SKU. `broken` has answers that replace a page's."""

    def __init__(self, site, products=6, per_page=3, etags=True):
        self.site, self.url, self.per_page, self.etags = site, site.url("/"), per_page, etags
        self.prices = {f"A-{number}": 10 + number for number in range(products)}
        self.unlisted, self.broken, self.extra, self.statuses = set(), {}, "", []
        site.fallback(self._serve)

    def _serve(self, visit):
        if visit.path in self.broken:
            answer = self.broken[visit.path]
            return answer(visit) if callable(answer) else answer
        if (body := self.body(visit.path)) is None:
            return Answer("not found", 404)
        answer = with_etag(visit, body) if self.etags else Answer(body)
        self.statuses.append(answer.status)
        return answer

    def body(self, path):
        if path == "/" or path.startswith("/list/"):
            number = int(path.removeprefix("/list/")) if path != "/" else 0
            listed = [sku for sku in self.prices if sku not in self.unlisted]
            rest = listed[number * self.per_page :]
            links = [f'<a class=product href="/p/{sku}">{sku}</a>' for sku in rest[: self.per_page]]
            if len(rest) > self.per_page:
                links.append(f'<a class=next href="/list/{number + 1}">next</a>')
            return f"<title>Shop</title><p>All that we sell.</p>{''.join(links)}{self.extra}"
        if (sku := path.removeprefix("/p/")) in self.prices:
            return f"<title>{sku}</title><h1>{sku}</h1><p class=price>{self.prices[sku]}</p>"
        return None


class PricedLists(Shop):
    """Its lists show prices, and end with a 404."""

    def body(self, path):
        if path.startswith("/p/"):
            return super().body(path)
        if path != "/" and not path.startswith("/list/"):
            return None
        number = int(path.removeprefix("/list/")) if path != "/" else 0
        rest = list(self.prices.items())[number * self.per_page :]
        rows = [
            f'<li><a class=product href="/p/{sku}">{sku}</a> <b>{price}</b>'
            for sku, price in rest[: self.per_page]
        ]
        more = f'<a class=next href="/list/{number + 1}">next</a>' * (len(rest) > self.per_page)
        return f"<title>Shop</title><p>All we sell.</p>{''.join(rows)}{more}" if rows else None


class Watcher:
    """`look()` runs one look, and gives its changes as sorted pairs of kind and key."""

    def __init__(self, rig, *seeds, **options):
        self.rig, self.seeds = rig, seeds
        self.options = {"watch": "w", "retries": 0, **options}
        self.changes = Changes(rig.client._backend.store)

    def look(self, *seeds, **options):
        return self.result(self.rig.crawl(*(seeds or self.seeds), **self.options | options))

    def result(self, task):
        self.task = task
        self.rows = list(self.changes.oldest_first(self.options["watch"], look=task.id))
        return sorted((row.change, row.key) for row in self.rows)

    @property
    def warnings(self):
        return " ".join(name for name in self.task.counts if name.startswith("warning:"))

    def present(self):
        return {row.key: row.after for row in self.changes.latest(self.options["watch"])}


def start_with(rig, folder, source=SPIDER, **options):
    rig.stop()
    (file := folder / "shop.py").write_text(source)
    rig.start(files=[file], **options)
