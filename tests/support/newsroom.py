"""A small news site that publishes on request."""

import zlib

from tests.support.webserver import Answer

_SENTENCE = "The council met on day {0} and agreed, after a long debate, to mend bridge {0}. "


class Newsroom:
    def __init__(self, site):
        self.site, self._listed, self._archived = site, [], []
        sitemap = site.route("/sitemap.xml", self._sitemap)
        site.page("/robots.txt", f"Sitemap: {sitemap}\n", content_type="text/plain")
        site.route("/", lambda visit: self._list(visit, ["/list/1.html"]))
        site.route("/list/1.html", lambda visit: self._list(visit, self._listed))

    def start_only(self, delay=0):
        return f"name: daily\nstart: [{self.site.url()}]\nevery: 1h\ndelay: {delay}\n"

    def rules(self, delay=0, title="h1", more=""):
        patterns = "follow: ['/list/']\narticles: ['/news/\\d+\\.html']\n"
        fields = f"fields: {{title: {title}, text: div.story}}\n"
        return self.start_only(delay) + patterns + fields + more

    def publish(self, count, box="story", archived=False):
        """Returns URL to title. Archived articles are years old, and only in the sitemap."""
        titles, start = {}, len(self._listed) + len(self._archived) + 1000
        for day in range(start, start + count):
            path, title = f"/news/{day}.html", f"Report on day {day}"
            text = "".join(f"<p>Part {n}. {_SENTENCE.format(day) * 2}</p>" for n in range(5))
            page = (
                f"<html lang=en><title>{title} - The Daily</title><article><h1>{title}</h1>"
                f"<span class=kicker>Kicker {day}</span><div class={box}>{text}</div></article>"
            )
            titles[self.site.page(path, page)] = title
            (self._archived if archived else self._listed).append(path)
        return titles

    def _list(self, visit, paths):
        rows = "".join(f'<li><a href="{path}">A link to {path}</a>' for path in paths)
        tag = f'"{zlib.crc32(rows.encode())}"'
        status = 304 if visit.headers["If-None-Match"] == tag else 200
        return Answer(f"<title>The Daily</title><ul>{rows}</ul>", status, {"ETag": tag})

    def _sitemap(self, visit):
        rows = "".join(
            f"<url><loc>{self.site.url(path)}</loc><lastmod>2005-01-01</lastmod></url>"
            for path in self._archived
        )
        return Answer(f"<urlset>{rows}</urlset>", content_type="application/xml")
