"""The site that the spiders in styles/ crawl."""

import gzip
import io
import json
from urllib.parse import parse_qs

from PIL import Image

from tests.support.webserver import Answer, Reset


def serve_shop(site, partner):
    partner.fallback(lambda visit: Answer('<li class="product"><a>foreign</a><b>1</b></li>'))
    robots = f"User-agent: *\nDisallow: /private/\nSitemap: {site.url('/sitemaps.xml')}\n"
    site.page("/robots.txt", robots, content_type="text/plain")
    site.page("/", "home")
    for page in 1, 2, 3:
        rows = "".join(
            f'<li class="product"><a href="../product/{n}">tea{n}</a> <b>{n}0</b></li>'
            for n in (2 * page - 1, 2 * page)
        )
        following = f'<a class="next" href="{page + 1}">next</a>' if page < 3 else ""
        others = f'<a class="partner" href="{partner.url()}">x</a><a href="/missing">old</a>'
        site.page(f"/list/{page}", f"<title>Page {page}</title><ul>{rows}</ul>{following}{others}")
    for n in range(1, 7):
        pictures = f'<img src="/picture/{n}.png"><img src="/picture/dot.png">'
        site.page(f"/product/{n}", f"<h1>Thé {n}</h1><p> green </p><p>leaves</p>{pictures}")
        site.page(f"/picture/{n}.png", _picture(8 + n), content_type="image/png")
        site.page(f"/manual/{n}.pdf", f"%PDF {n}", content_type="application/pdf")
        site.page(f"/manual/{n}.zip", f"PK {n}", content_type="application/octet-stream")
    site.page("/picture/dot.png", _picture(1), content_type="image/png")
    _serve_feeds(site)
    _serve_troubles(site, partner)
    site.route("/api", _api)
    site.route("/login", _login)
    site.route("/account", lambda visit: Answer(f"hello {visit.headers['Cookie']}"))
    site.route("/echo", _echo)


def _serve_feeds(site):
    space = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
    index = f"<sitemapindex {space}><sitemap><loc>{site.url('/map.xml.gz')}</loc></sitemap>"
    site.page("/sitemaps.xml", f"{index}</sitemapindex>", content_type="application/xml")
    paths = "/product/1", "/list/1", "/product/6"
    urls = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    packed = gzip.compress(f"<urlset {space}>{urls}</urlset>".encode())
    site.page("/map.xml.gz", packed, content_type="application/gzip")
    feed = "<rss><item><title>One &amp; two</title></item><item><title>3</title></item></rss>"
    encoded = {"Content-Encoding": "gzip"}
    site.page("/feed.xml", gzip.compress(feed.encode()), 200, encoded, "application/rss+xml")
    site.page("/prices.csv", 'name;price\r\nthé;"1;5"\r\ncoffee;2\r\n', content_type="text/csv")


def _serve_troubles(site, partner):
    site.page("/error", "oops", 500)
    site.page("/gone", "gone", 410)
    site.page("/moved", "", 301, {"Location": "/product/5"})
    site.page("/away", "", 302, {"Location": partner.url("/landing")})
    site.page("/refresh", '<meta http-equiv="refresh" content="0; url=/product/6">')
    site.page("/latin", "café".encode("latin-1"), content_type="text/html; charset=iso-8859-1")
    site.route("/reset", lambda visit: Reset())


def _picture(width):
    Image.new("RGB", (width, 8), "green").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _json(value):
    return Answer(json.dumps(value), content_type="application/json")


def _api(visit):
    page = json.loads(visit.body)["page"]
    return _json({"numbers": [page, page * 10], "next": page + 1 if page < 3 else None})


def _login(visit):
    if visit.method == "GET":
        fields = '<input type="hidden" name="token" value="t1"><input name="user">'
        form = f'<meta charset="utf-8"><form method="post">{fields}</form>'
        return Answer(form, headers={"Set-Cookie": "csrf=t1"})
    expected = {"token": ["t1"], "user": ["zoë"], "password": ["tea"]}
    if parse_qs(visit.body.decode()) != expected or visit.headers["Cookie"] != "csrf=t1":
        return Answer("no", 400)
    return Answer("", 302, {"Location": "/account", "Set-Cookie": "session=s1"})


def _echo(visit):
    names = "User-Agent", "Accept-Language", "X-Team", "Referer"
    cookies = sorted(visit.headers["Cookie"].split("; "))
    return _json({"path": visit.path, "cookies": cookies, **{n: visit.headers[n] for n in names}})
