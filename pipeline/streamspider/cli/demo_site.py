"""A small made-up newspaper on loopback, to try the crawler on without a network."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_STORIES = {
    "Harbour ferry adds a night crossing": "the ferry",
    "Library roof gets solar panels": "the library",
    "Market hall reopens after repairs": "the market hall",
    "New cycle bridge is approved": "the cycle bridge",
    "School garden wins a regional prize": "the school garden",
    "Old lighthouse becomes a museum": "the lighthouse",
}
_PARAGRAPHS = (
    "The town council spoke at length about {0} on Tuesday, after months of letters from "
    "residents who wanted a decision before the winter.",
    "Work on {0} is paid for from last year's surplus, and the clerk said that neither fares nor "
    "taxes would have to rise because of it.",
    "A report on {0} will be published in the spring, when the council is to decide whether "
    "other parts of the town should follow.",
)
_PER_LIST = 3


def _page(title: str, body: str, head: str = "") -> str:
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>{head}'
        '<meta property="og:site_name" content="Demo Gazette">'
        '<nav><a href="/">Home</a> <a href="/list/1.html">News</a> '
        '<a href="/staff/">Staff</a></nav>'
        f"<main>{body}</main>"
    )


def demo_pages() -> dict[str, str]:
    """Path to HTML. `/staff/` is linked too, and robots.txt disallows it."""
    pages = {"/": _page("Demo Gazette", "<h1>Demo Gazette</h1><p>All news here is made up.</p>")}
    teasers = []
    for number, (title, subject) in enumerate(_STORIES.items(), 1):
        published = (datetime.now(UTC) - timedelta(hours=number)).isoformat(timespec="seconds")
        text = "".join(f"<p>{paragraph.format(subject)}</p>" for paragraph in _PARAGRAPHS)
        pages[f"/news/{number}.html"] = _page(
            f"{title} | Demo Gazette",
            f'<article><h1>{title}</h1><time>{published}</time><div class="story">{text}</div>'
            "</article>",
            f'<meta property="article:published_time" content="{published}">',
        )
        teasers.append(f'<li><a href="/news/{number}.html">{title}</a></li>')
    for number, start in enumerate(range(0, len(teasers), _PER_LIST), 1):
        end = start + _PER_LIST
        older = f'<a rel="next" href="{number + 1}.html">Older</a>' if end < len(teasers) else ""
        body = f"<ul>{''.join(teasers[start:end])}</ul>{older}"
        pages[f"/list/{number}.html"] = _page(f"News, page {number}", body)
    return pages


def demo_server(port: int) -> ThreadingHTTPServer:
    files = {path: ("text/html; charset=utf-8", html) for path, html in demo_pages().items()}
    files["/robots.txt"] = "text/plain", "User-agent: *\nDisallow: /staff/\n"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            content_type, text = files.get(self.path, ("text/plain", "not found"))
            body = text.encode()
            self.send_response(200 if self.path in files else 404)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    return ThreadingHTTPServer(("127.0.0.1", port), Handler)
