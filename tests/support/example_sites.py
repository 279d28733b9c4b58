"""Local sites for the spiders in examples/, with the items that those must find.

with WebServer() as site:
    seed_url = serve_shop(site)                    # SHOP_SPIDER gives SHOP_ITEMS
    spider, seeds = serve_search(site, tmp_path)   # gives RANK_ITEMS
"""

import csv
import shutil
from urllib.parse import parse_qs, urlencode, urlsplit

from tests.support.shared import ROOT
from tests.support.webserver import Answer

EXAMPLES = ROOT / "examples"
SHOP_SPIDER = EXAMPLES / "shop_spider.py"

_PER_PAGE = 3
_CATEGORIES = {"Tea": 7, "Cups & pots": 3, "茶具": 2}
SHOP_ITEMS = [
    {
        "sku": f"{group}-{number}",
        "name": f"{category} no. {number}",
        "category": category,
        "price": f"{995 + number}.50",
        "in_stock": number % 3 != 0,
    }
    for group, (category, count) in enumerate(_CATEGORIES.items())
    for number in range(count)
]
SHOP_PAGES = {"category": 1, "listing": 5, "detail": 12}


def serve_shop(site):
    """Returns the seed URL."""
    menu = ""
    for group, category in enumerate(_CATEGORIES):
        menu += f'<a href="/c/{group}?page=1">{category}</a>'
        products = [item for item in SHOP_ITEMS if item["category"] == category]
        for page, start in enumerate(range(0, len(products), _PER_PAGE), 1):
            body = "".join(
                f'<li class="product"><a href="../p/{item["sku"]}?utm_source=list">more</a>'
                for item in products[start : start + _PER_PAGE]
            )
            if start + _PER_PAGE < len(products):
                body += f'</ul><a class="next" href="?page={page + 1}">Next</a>'
            site.page(f"/c/{group}?page={page}", f"<title>{category}</title><ul>{body}")
    for item in SHOP_ITEMS:
        site.page(
            f"/p/{item['sku']}",
            f'<title>{item["name"]}</title><main data-sku="{item["sku"]}"><h1>{item["name"]}</h1>'
            f'<p class="price">$ {float(item["price"]):,.2f}</p>'
            f'<p class="{"in-stock" if item["in_stock"] else "sold-out"}"></p></main>',
        )
    junk = '<a href="javascript:void(0)">All</a>'
    return site.page("/", f'<title>Shop</title><nav class="categories">{menu}{junk}</nav>')


_RESULTS = {"green tea": 25, "绿茶": 12, "endless": 10**6}
_FIELDS = ("keyword", "target", "found", "rank", "page", "views", "visitors")
RANK_ITEMS = [
    dict(zip(_FIELDS, row, strict=True))
    for row in [
        ("green tea", "https://site2.test/tea", True, 2, 1, 2400, 20),
        ("green tea", "www.site23.test/tea/", True, 23, 3, 27600, 230),
        ("绿茶", "https://site11.test/tea", True, 11, 2, 13200, 110),
        ("绿茶", "https://advert.test/", False, None, None, None, None),
        ("endless", "https://site51.test/tea", False, None, None, None, None),
        ("nothing", "https://site1.test/tea", False, None, None, None, None),
    ]
]


def serve_search(site, folder):
    """Copies the spider into `folder`, set up for this site. Returns its path and a seed file's."""
    site.route("/search", _search_page)
    spider = folder / "keyword_rank.py"
    shutil.copy(EXAMPLES / "keyword_rank.py", spider)
    config = (EXAMPLES / "keyword_rank.toml").read_text("utf-8")
    spider.with_suffix(".toml").write_text(
        config.replace("https://search.example/", site.url("/")), "utf-8"
    )
    seeds = folder / "keywords.csv"
    with seeds.open("w", encoding="utf-8", newline="") as stream:
        rows = [(item["keyword"], item["target"]) for item in RANK_ITEMS]
        csv.writer(stream).writerows([("keyword", "target"), *rows])
    return spider, seeds


def _search_page(visit):
    query = parse_qs(urlsplit(visit.path).query)
    keyword, page = query["q"][0], int(query.get("page", ["1"])[0])
    total = _RESULTS.get(keyword, 0)
    body = '<ol><li class="result advert"><h3><a href="https://advert.test/">Buy</a></h3>'
    for rank in range(page * 10 - 9, min(page * 10, total) + 1):
        views = f"{rank * 0.12:.2f}万" if keyword == "绿茶" else f"{rank * 1200:,} views"
        body += (
            f'<li class="result"><h3><a href="https://site{rank}.test/tea">Tea</a></h3>'
            f'<span class="views">{views}</span><span class="visitors">{rank * 10}</span>'
        )
    if page * 10 < total:
        body += f'</ol><a class="next" href="?{urlencode({"q": keyword, "page": page + 1})}">»</a>'
    return Answer(f"<title>{keyword}</title>{body}")
