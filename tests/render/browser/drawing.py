"""Draws pages in a real browser, whose network answers from a table."""

import asyncio
import re
import threading
import time
from urllib.parse import urlsplit

from streamspider.config.settings import WorkerOptions
from streamspider.model import Refused, Render
from streamspider.parse.html import parse_html
from streamspider.render.browser import open_browser
from streamspider.render.contract import Answer, Order

URL = "http://shop.test/page"
PROSE = f"<p>{'Enough words for a page that is not empty. ' * 8}</p>"
# Scripts call `show(text)`, and tests read what they showed.
START = """<!doctype html><body><ul id=out></ul><script>
const show = (text) => { out.appendChild(document.createElement("li")).textContent = text };
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const get = (...call) => fetch(...call).then((reply) => reply.text());
</script>"""


def answer(body="", status=200, kind="text/html", **headers):
    pairs = [(name.replace("_", "-"), value) for name, value in headers.items()]
    body = body.encode() if isinstance(body, str) else body
    return Answer(status, [("content-type", kind), *pairs], body)


def script(code, **headers):
    return answer(code, kind="text/javascript", **headers)


def page(code="", html=""):
    return f"{START}{html}<script>(async () => {{ {code} }})()</script>"


def texts(drawing, selector="li"):
    return [one.text for one in parse_html(drawing.html, "text/html").select(selector)]


async def never(request):
    await asyncio.Event().wait()


class Table:
    """A route is a path, and gives an answer, a text, or an async function of the request."""

    def __init__(self, routes=None, turn=0):
        self.routes = routes or {}
        self.requests = []
        self.turns = 0
        self._turn = turn
        self._waited = 0
        self._since = None

    @property
    def waited(self):
        return self._waited + (time.monotonic() - self._since if self._since else 0)

    def paths(self):
        return [urlsplit(request.url).path for request in self.requests]

    async def hold(self, seconds):
        self._since = time.monotonic()
        await asyncio.sleep(seconds)
        self._waited, self._since = self.waited, None

    async def fetch(self, request):
        self.requests.append(request)
        found = self.routes.get(urlsplit(request.url).path, Refused(request.url, "no such route"))
        found = await found(request) if callable(found) else found
        return answer(found) if isinstance(found, str) else found

    async def take_turn(self):
        self.turns += 1
        await self.hold(self._turn)


class Artist:
    """A browser, with its event loop on a thread."""

    def __init__(self, **options):
        self.browser = open_browser(WorkerOptions(**{"timeout": 60, **options}))
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.run(self.browser.close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def begin(self, html, network=None, *, url=URL, task="t", cookies=(), limit=2**25, **plan):
        document = html if isinstance(html, Answer) else answer(html)
        order = Order(task, url, document, Render(**plan), cookies, limit)
        network = network if isinstance(network, Table) else Table(network)
        return asyncio.run_coroutine_threadsafe(self.browser.draw(order, network), self._loop)

    def draw(self, *given, **named):
        return self.begin(*given, **named).result()


def number_in(request):
    return int(re.search(r"\d+$", request.url)[0])
