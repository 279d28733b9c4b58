"""Is a page that has gone quiet whole, and is it still the page that was asked for?"""

from __future__ import annotations

import re
from urllib.parse import unquote, urlsplit

from streamspider.errors import PageError
from streamspider.extract.walls.signs import Hole, Signs, signs_of
from streamspider.parse.html import parse_html
from streamspider.render.browser.settling import Look

_SAME_PLACE = re.compile(r"(?:/index)?\.html?$")


def doubt_about(look: Look, html: bytes, failure: str) -> str:
    """Why the drawn page may not be whole. Whole pages have failing scripts too."""
    if look.text > Hole.MOUNT.value:
        return ""
    signs = _signs(html)
    cause = failure or (look.error and f"a script failed: {look.error}")
    is_plain = not (signs.has_headline or signs.links or signs.has_media)
    if signs.is_shell or (is_plain and not signs.text):
        late = [delay for _, delay, runs in look.timers if not runs]
        cause = cause or (f"it has a timer of {min(late):.0f} s: give wait_for" if late else "")
        return f"the page stayed empty or loading, and {cause or 'may need wait_for or load'}"
    if cause and (signs.is_unfinished or (is_plain and look.is_sparse)):
        return f"the page looks unfinished, and {cause}"
    return ""


def is_rerouted(opened: str, now: str, document: bytes) -> bool:
    """Whether a router has put another page in its place, as for an old address or a login.

    An address below the opened one only names the same page more fully, and the server may not
    know it. A server that draws its own pages may redirect back.
    """
    (path, route), (new_path, new_route) = _place(opened), _place(now)
    if path == new_path:
        return not new_route.startswith(route)
    return not new_path.startswith(path) and _signs(document).is_shell


def _place(url: str) -> tuple[str, str]:
    """Its path and its route, each with one slash at its end."""
    parts = urlsplit(url)
    route = parts.fragment.removeprefix("!")
    route = re.split(r"[?#]", route)[0] if route.startswith("/") else ""
    path, route = (_SAME_PLACE.sub("", unquote(one)).rstrip("/") for one in (parts.path, route))
    return f"{path}/", f"{route}/"


def _signs(html: bytes) -> Signs:
    try:
        document = parse_html(html, "text/html")
    except PageError:  # it has too many tags
        return Signs(text=len(html), has_prose=True)
    for unseen in document.select("noscript"):
        unseen.decompose()
    return signs_of(document)
