"""Real applications from npm, served by a `WebServer`, whose `visits` are the request log.

    app = react_shop(site)
    task = rig.crawl(app.url, render="always")
    assert set(rig.pages(task)) >= app.pages and not app.disallowed()

Each has a link to a page under /private/, and its scripts call an API there.
robots.txt disallows both. Without npm or Chromium the calling test skips.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.support.apps.building import assets
from tests.support.webserver import Answer, WebServer

SPIDERS = Path(__file__).with_name("spiders")  # a user's: shop, recipes, scrolling and clicking

PAGE_SECONDS = 150  # a `timeout` that a new browser keeps even on an overloaded machine
BATCH = 5  # products on a page of the shop, and posts in an answer to the endless list

_TYPES = {"js": "text/javascript", "css": "text/css"}
_HEAD = '<!doctype html><html lang="en"><meta charset="utf-8">'
_ROOT = '<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>'
_DOCSIFY = """<link rel="stylesheet" href="/assets/core.min.css"><body><div id="app"></div>
<script>
  window.$docsify = {name: "Harbour", loadSidebar: true, noEmoji: true};
  fetch("/private/api/account").catch(() => {});
</script>
<script src="/assets/docsify.min.js"></script>"""
_CHAPTERS = {
    "install": "Unpack the archive into an empty folder, and run the installer that it holds.",
    "berths": "Each berth has a length and a depth, and a ship gets the smallest one that fits.",
    "tides": "Tide tables are read every night, so that no keel touches the ground at low water.",
    "billing/fees": "A stay is billed by the hour, and fishing boats pay half of the usual fee.",
}


@dataclass
class App:
    site: WebServer
    url: str  # where a crawl starts
    pages: set  # the URLs of all pages that robots.txt allows
    items: list  # what the pages show, in their order

    def disallowed(self):
        """The requests that robots.txt forbids, and that were made."""
        return [path for path in self.site.paths() if path.startswith("/private/")]


def react_shop(site, products=7):
    """History routes: `a.product` and `a[rel=next]` on lists; `h1` and `.price` on a product,
    whose code is a lazy chunk. The router sends /old on to /."""
    items = [{"name": f"Lamp {n}", "price": f"{10 + n}.50"} for n in range(products)]
    rows = [
        {"id": n, "about": f"{item['name']} is made of brass, and gives a warm light.", **item}
        for n, item in enumerate(items)
    ]

    def listed(visit):
        end = _number(visit, "page") * BATCH
        return _json({"products": rows[end - BATCH : end], "more": end < products})

    paths = ["/", *(f"/products/{n}" for n in range(products))]
    paths += [f"/page/{n + 1}" for n in range(1, -(-products // BATCH))]
    _publish(site, [*paths, "/old"], "Lamp shop", _ROOT + _module("shop"))
    site.route("/api/products", listed)
    for row in rows:
        site.route(f"/api/products/{row['id']}", lambda visit, row=row: _json(row))
    return App(site, site.url("/"), {site.url(path) for path in paths}, items)


def plain_shop(site, products=7):
    """The same shop, drawn by its server. React only adds a basket to each page."""
    items = [{"name": f"Lamp {n}", "price": f"{10 + n}.50"} for n in range(products)]
    pages = {}
    for n, item in enumerate(items):
        pages[f"/products/{n}"] = (
            f'<article><h1>{item["name"]}</h1><img src="/images/{n}.png" alt="">'
            f'<p class="price">{item["price"]}</p><p>It is made of brass.</p></article>'
        )
    for number, start in enumerate(range(0, products, BATCH), 1):
        shown = range(start, min(start + BATCH, products))
        links = "".join(f'<li><a class="product" href="/products/{n}">Lamp {n}</a>' for n in shown)
        more = f'<a rel="next" href="/page/{number + 1}">Next</a>' * (start + BATCH < products)
        pages[f"/page/{number}" if start else "/"] = f"<main><ul>{links}</ul>{more}</main>"
    _publish(site, [], "", "")
    menu = '<nav><a href="/">Shop</a> <a href="/private/orders">Orders</a><p id="basket"></p></nav>'
    for path, body in pages.items():
        site.page(path, f"{_HEAD}<title>Lamp shop</title>{menu}{body}{_module('basket')}")
    return App(site, site.url("/"), {site.url(path) for path in pages}, items)


def vue_recipes(site, recipes=4):
    """Hash routes, inside a header and a footer that the server draws: `a.recipe` on the list;
    `article h1` and `.minutes` on a recipe."""
    items = [{"name": f"Soup {n}", "minutes": str(20 + n)} for n in range(recipes)]
    rows = [{"id": n, **item} for n, item in enumerate(items)]
    body = (
        '<header><nav><a href="/">Recipes</a> <a href="/private/saved">Saved</a></nav></header>'
        '<div id="app"></div><footer>Cooked and written down in our own kitchen.</footer>'
    )
    _publish(site, ["/"], "Recipes", body + _module("recipes"))
    site.route("/api/recipes", lambda visit: _json(rows))
    for row in rows:
        site.route(f"/api/recipes/{row['id']}", lambda visit, row=row: _json(row))
    pages = {site.url("/"), *(site.url(f"/#/recipes/{n}") for n in range(recipes))}
    return App(site, site.url("/"), pages, items)


def docsify_manual(site):
    """Markdown files and a sidebar. An item is a page's `url`, its `heading` and its `text`."""
    texts = {
        "": "Harbour plans which ship lies where, and sends the bills afterwards.",
        **_CHAPTERS,
    }
    _publish(site, ["/"], "Harbour", _DOCSIFY)
    items, sidebar = [], ""
    for name, text in texts.items():
        heading = name.rpartition("/")[2].title() or "Welcome"
        markdown = f"# {heading}\n\n{text}\n\n## Notes on {heading}\n\n- {heading} is optional.\n"
        site.page(f"/{name or 'README'}.md", markdown, content_type="text/markdown")
        sidebar += f"- [{heading}](/{name})\n"
        url = site.url(f"/#/{name}" if name else "/")
        items.append({"url": url, "heading": heading, "text": text})
    sidebar += "- [Admin](/private/admin ':ignore :target=_self')\n"
    site.page("/_sidebar.md", sidebar, content_type="text/markdown")
    return App(site, site.url("/"), {item["url"] for item in items}, items)


def endless_list(site, posts=18, button=False):
    """`.post h2`. More come by scrolling, or with `button` by a click on `button.more`."""
    items = [{"title": f"Post {n}"} for n in range(posts)]
    rows = [{"id": n, **item} for n, item in enumerate(items)]

    def listed(visit):
        start = _number(visit, "after")
        return _json({"posts": rows[start : start + BATCH], "more": start + BATCH < posts})

    _publish(site, ["/scroll", "/more"], "Feed", _ROOT + _module("feed"))
    site.route("/api/posts", listed)
    url = site.url("/more" if button else "/scroll")
    return App(site, url, {url}, items)


def _publish(site, paths, title, body):
    site.page("/robots.txt", "User-agent: *\nDisallow: /private/\n", content_type="text/plain")
    for name, content in assets().items():
        headers, kind = {"Cache-Control": "max-age=3600"}, _TYPES[name.rpartition(".")[2]]
        site.page(f"/assets/{name}", content, headers=headers, content_type=kind)
    for path in paths:
        site.page(path, f"{_HEAD}<title>{title}</title>{body}")


def _module(name):
    return f'<script type="module" src="/assets/{name}.js"></script>'


def _json(data):
    return Answer(json.dumps(data), content_type="application/json")


def _number(visit, name):
    return int(parse_qs(urlsplit(visit.path).query)[name][0])
