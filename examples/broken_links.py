"""Finds a site's broken links and images, also those that lead to other sites.

streamspider crawl https://docs.example/ --spider examples/broken_links.py
streamspider export --items --format csv

Each broken address gives one item, with the first page that was found to link to it. So does
one that could not be checked, as under robots.txt; it has no status.
"""

from urllib.parse import urlsplit

from streamspider import Response, Spider

# Only the status of a file matters, so none is downloaded.
spider = Spider("broken_links", download="text/html", checker=True)


@spider.stage(errors=True)
def page(response: Response):
    host = urlsplit(response.url).netloc
    home = response.context.get("home", host)
    if response.error:
        yield {
            "link": response.context.get("link", response.url),
            "status": response.status,
            "error": response.error,
            "found_on": response.context.get("found_on"),
        }
    elif host == home:
        for href in response.css("a::attr(href), img::attr(src)").getall():
            link = response.absolute(href)
            context = {"home": home, "link": link, "found_on": response.url}
            # The key keeps apart links that redirect to the same broken page.
            yield response.follow(href, context=context, offsite=True, key=link or "")
