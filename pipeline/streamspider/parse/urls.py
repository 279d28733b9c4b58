"""One spelling for each address, so that a page is fetched once."""

from __future__ import annotations

import re
import string
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

import can_ada

from streamspider.errors import InputError
from streamspider.parse.domains import top_domain

MAX_URL_LENGTH = 8000
_MAX_HOST_LENGTH = 253
_SCHEMES = ("http://", "https://")
_BLANKS = "".join(map(chr, range(0x21)))

# Converting a Unicode host takes quadratic time, so an impossible one is not even parsed.
_HUGE_HOST = re.compile(
    r"[\x00-\x20]*+(?:[a-zA-Z\t\r\n]++:|[/\\][\t\r\n]*+[/\\])[/\\\t\r\n]*+[^/\\?#]{500}"
)
_DOT_SEGMENT = re.compile(r"/\.\.?(?:/|$)")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
# An escape just after a stray "%" stays: decoding it could spell a new escape.
_ESCAPE = re.compile(r"%(?<!%%)(?<!%[0-9A-Fa-f]%)[0-9A-Fa-f]{2}")
_TRACKING = (
    r"(?:utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|srsltid|fbclid|msclkid|yclid|twclid"
    r"|ttclid|igshid|mc_cid|mc_eid|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hstc|__hssc|__hsfp|spm"
    r"|pk_campaign|pk_kwd|mtm_\w+)(?:=|$)"
)
# `sid` and `session` also name stories and talks, so their value must look like a token.
_SESSION = (
    r"(?:jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=|$)"
    r"|sid=[0-9a-f]{32}$|sess(?:ion)?_?id=[\w-]{16,}$"
)
_is_tracking = re.compile(_TRACKING, re.IGNORECASE).match
_is_noise = re.compile(f"{_TRACKING}|{_SESSION}", re.IGNORECASE).match
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*|/\(S\(\w{24}\)\)(?=/)", re.IGNORECASE)

# A path with nothing to escape, decode or drop, perhaps after an origin.
_plain_link = re.compile(
    r"(?:(https?://[\w.:-]{1,300}+)|(?!//))(?:/(?!\.)[\w.~,+=@:!$&*-]*+)++", re.ASCII
).fullmatch

_BARE_HOST = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[^\s/?#:@]+)(?::(\d+))?(?:[/?#].*)?")
_IPV4 = re.compile(r"\d+\.\d+\.\d+\.\d+")
_HOST_NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[[0-9a-f:]+\]")
_SEVERAL = re.compile(r"[\t\r\n]| https?://", re.IGNORECASE)
_CREDENTIALS = re.compile(r"^(\w*+:?/++)?[^/:]*:.*@", re.DOTALL)


def normalize(url: str, base: str | None = None, *, keep_session: bool = False) -> str | None:
    """The absolute form of a link, or None if it cannot be crawled."""
    joined = resolve(url, base)
    cleaned = joined and _clean(joined, keep_session)
    return cleaned if cleaned and len(cleaned) <= MAX_URL_LENGTH else None


def resolve(url: str, base: str | None = None) -> str | None:
    """The http(s) address that a browser would request, with nothing dropped but the fragment."""
    if len(url) > 500 and (len(url) > 4 * MAX_URL_LENGTH or _HUGE_HOST.match(url)):
        return None
    try:
        parsed = can_ada.parse(url) if base is None else can_ada.parse(base) + url
    except (ValueError, TypeError):  # TypeError: a lone surrogate
        return None
    href = parsed.href
    if not href.startswith(_SCHEMES):
        return None
    if "/." in href and _DOT_SEGMENT.search(path := parsed.pathname):
        # Ada keeps them if the first segment that starts with a dot is a name, like `.well-known`.
        parsed.pathname = "/." + path
        href = parsed.href
    host = parsed.hostname
    if host[-1] == ".":
        parsed.hostname = host = host[:-1]
        href = parsed.href
    if len(host) > _MAX_HOST_LENGTH or not _HOST_NAME.fullmatch(host) or host != parsed.hostname:
        return None
    return href.partition("#")[0]


def with_route(url: str, link: str) -> str:
    """Gives a normalised URL back the route, such as `#/guide`, of the link that it came from."""
    route = route_of(link) if "#" in link else ""
    return url + route if len(url) + len(route) <= MAX_URL_LENGTH else url


def route_of(link: str) -> str:
    """Normalised. Empty for an anchor such as `#top`, and for `#/`, which is the page itself."""
    fragment = link.rstrip(_BLANKS).partition("#")[2].partition("#")[0]
    if not fragment.startswith(("/", "!")) or len(fragment) > MAX_URL_LENGTH:
        return ""
    try:
        fragment = can_ada.parse(f"http://a/#{fragment}").hash
    except (ValueError, TypeError):
        return ""
    path, _, query = _ESCAPE.sub(_plain_escape, fragment).partition("?")
    if query := "&".join([part for part in query.split("&") if part and not _is_tracking(part)]):
        return f"{path}?{query}"
    return "" if path in ("#/", "#!", "#!/") else path


def without_route(url: str) -> str:
    return url.partition("#")[0]


def is_plain(link: str) -> bool:
    """A quick test that most links pass: a URL or a rooted path that is already normal."""
    match = _plain_link(link)
    return match is not None and (match[1] is None or _is_normal_origin(match[1]))


@lru_cache(maxsize=4096)
def _is_normal_origin(origin: str) -> bool:
    return resolve(origin) == origin + "/"


def _clean(url: str, keep_session: bool) -> str | None:
    if "%" in url:
        start = url.index("/", 8)
        url = url[:start] + _ESCAPE.sub(_plain_escape, url[start:])
    address, _, query = url.partition("?")
    if query:
        is_dropped = _is_tracking if keep_session else _is_noise
        query = "&".join([part for part in query.split("&") if part and not is_dropped(part)])
    if not keep_session and (";" in address or "(" in address):
        start = address.index("/", 8)
        path, found = _PATH_SESSION.subn("", address[start:])
        if found:  # what is left may hold dot segments
            return normalize(f"{address[:start]}{path}?{query}")
    return f"{address}?{query}" if query else address


def _plain_escape(match: re.Match[str]) -> str:
    character = chr(int(match[0][1:], 16))
    return character if character in _UNRESERVED else match[0].upper()


def redirect_target(location: str, base: str) -> str | None:
    """Where a Location header, decoded as Latin-1, leads.

    A session id stays, because the next hop may insist on it. So does the server's exact
    spelling when that is all it changed: normalising would ask for the same redirect for ever.
    """
    escaped = quote(location.strip(" \t"), string.punctuation + " ", "latin-1", "replace")
    exact = resolve(escaped, base)
    if not escaped or exact is None or len(exact) > MAX_URL_LENGTH:
        return None
    cleaned = _clean(exact, keep_session=True)
    return exact if cleaned == normalize(base, keep_session=True) else cleaned


def seed_url(text: str, *, routes: bool = False) -> str:
    """The address that a person means. A bare host name gets a scheme."""
    if text.startswith(_SCHEMES) and len(text) <= MAX_URL_LENGTH and is_plain(text):
        return text
    typed = text.strip()
    has_scheme = typed[:6].lower().startswith(("http:", "https:"))
    written = typed if has_scheme else _with_scheme(typed.removeprefix("//"))
    url = normalize(written)
    several = _SEVERAL.search(typed)
    if url and not several:
        return with_route(url, typed) if routes else url
    shown = _CREDENTIALS.sub(r"\1", typed)
    shown = "".join(c if c.isprintable() else "?" for c in shown[:80]) + "..." * (len(shown) > 80)
    if url:
        raise InputError(f'"{shown}" holds more than one address or column; give one at a time')
    if len(resolve(written) or typed) > MAX_URL_LENGTH:
        raise InputError(f'"{shown}" is longer than {MAX_URL_LENGTH:,} characters')
    raise InputError(f'"{shown}" is not an http(s) address')


def _with_scheme(typed: str) -> str:
    match = _BARE_HOST.fullmatch(typed)
    if not match:
        return ""
    host, port = match[1].lower(), match[2]
    local = host[0] == "[" or _IPV4.fullmatch(host) or host.rpartition(".")[2] == "localhost"
    if not local:
        name, _, ending = host.rstrip(".").rpartition(".")
        if not (name or port) or not ending[:1].isalpha():
            return ""  # a word or a number
    secure = port == "443" or not (local or port)
    return f"{'https' if secure else 'http'}://{typed}"


# The accessors below take normalised URLs, in which the first "/" after the scheme starts the path.


def without_credentials(url: str) -> str:
    if "@" not in url:
        return url
    at = url.find("@", 0, url.find("/", 8))
    return url if at < 0 else url[: url.index("//") + 2] + url[at + 1 :]


def origin_of(url: str) -> str:
    """Scheme, host and any port other than the default."""
    url = without_credentials(url)
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def host_of(url: str) -> str:
    """The host without its port. An IPv6 address keeps its brackets."""
    host = url.split("/", 3)[2].rpartition("@")[2]
    return host[: host.index("]") + 1] if host[0] == "[" else host.partition(":")[0]


def by_origin(urls: Iterable[str]) -> Iterator[list[str]]:
    """Cuts normalised URLs, in order, into runs of one origin, which then is looked at once."""
    run: list[str] = []
    root = " "
    for url in urls:
        if not url.startswith(root):
            if run:
                yield run
            run, root = [], url[: url.find("/", 8) + 1] or " "
        run.append(url)
    if run:
        yield run


def domain_of(url: str) -> str:
    """The top domain of its host."""
    return top_domain(host_of(url))


def place_of(url: str) -> str:
    """Path, query and any route: what tells a site's pages apart."""
    start = url.find("/", 8)
    return "/" if start < 0 else url[start:]


def path_of(url: str) -> str:
    """Path and query, without any route."""
    return without_route(place_of(url))
