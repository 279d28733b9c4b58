"""Where does a page rank in a site's search results, and what figures are shown beside it?

Describe the search site in keyword_rank.toml, and list `keyword,target` pairs in a CSV file.

streamspider crawl --seeds keywords.csv --spider examples/keyword_rank.py
streamspider export --items --format csv
"""

import re
from decimal import Decimal
from urllib.parse import quote_plus, unquote

from streamspider import Blocked, Request, Response, Seed, Spider

spider = Spider("keyword_rank")
if not {"search", "selectors"} <= spider.config.keys():
    raise ValueError("keyword_rank.toml, beside this file, needs [search] and [selectors]")
search, selectors = spider.config["search"], spider.config["selectors"]

UNITS = {"": 1, "k": 10**3, "m": 10**6, "万": 10**4, "亿": 10**8}


@spider.start
def first_page(seed: Seed):
    target = seed.meta.get("target") or seed.url
    if not seed.keyword or not target:
        raise ValueError("each item needs a keyword and a target")
    url = search["url"].replace("{keyword}", quote_plus(seed.keyword))
    yield Request(url, meta={"target": target})


@spider.stage
def results(response: Response):
    if "captcha" in selectors and response.css(selectors["captcha"]):
        raise Blocked("the search site shows a captcha")
    page, rank = response.context.get("page", 1), response.context.get("rank", 0)
    wanted = {"keyword": response.meta.get("keyword"), "target": response.meta.get("target", "")}
    figures = spider.config.get("figures", {})

    for result in response.css(selectors["result"]):
        rank += 1
        url = response.absolute(result.css(selectors["link"]).attr("href"))
        if url and comparable(url) == comparable(wanted["target"]):
            shown = {name: number(result.css(css).text) for name, css in figures.items()}
            return {**wanted, "found": True, "rank": rank, "page": page, **shown}

    next_page = response.follow(
        response.css(selectors["next"]), high=True, context={"page": page + 1, "rank": rank}
    )
    if next_page and next_page.url != response.url and page < int(search["max_pages"]):
        return next_page
    return {**wanted, "found": False, "rank": None, "page": None, **dict.fromkeys(figures)}


def comparable(url: str) -> str:
    """People write one address with or without its scheme, `www.` and last slash."""
    return re.sub(r"^(https?://)?(www\.)?", "", unquote(url).lower()).rstrip("/")


def number(text: str | None) -> int | None:
    """Reads `1,204 views`, `3.4k` and `1.2万`."""
    match = re.search(r"(\d[\d,]*(?:\.\d+)?)\s*([km](?![a-z])|[万亿]|)", (text or "").lower())
    return int(Decimal(match[1].replace(",", "")) * UNITS[match[2]]) if match else None
