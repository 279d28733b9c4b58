"""Read proxies as people write them. No message repeats a line: it may hold a password."""

from __future__ import annotations

import os
import re
from pathlib import Path
from urllib.parse import quote, unquote

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError

# Names are always resolved by the proxy, which sees the web from where it stands.
_SCHEMES = {"http": "http", "https": "https", "socks5": "socks5h", "socks5h": "socks5h"}
_ADDRESS = r"(?P<host>[A-Za-z0-9_.-]+|\[[0-9A-Fa-f:.]+\]):(?P<port>[0-9]{1,5})"
_AS_URL = re.compile(rf"(?:(?P<user>[^:\s]+)(?::(?P<password>\S*))?@)?{_ADDRESS}/?")
_AS_FIELDS = re.compile(rf"{_ADDRESS}:(?P<user>[^:\s]+):(?P<password>\S*)")
_FORMS = "write http://user:password@host:port, socks5://host:port or host:port:user:password"


def read_proxies(options: WorkerOptions) -> tuple[str, ...]:
    """The proxies of the flags and the file, as URLs, each once."""
    proxies = []
    for number, text in enumerate(options.proxies, 1):
        if (proxy := _proxy_url(text.strip())) is None:
            raise InputError(f"--proxy number {number} is not an HTTP or SOCKS5 proxy: {_FORMS}")
        proxies.append(proxy)
    if options.proxy_file:
        proxies += _read_file(Path(os.path.expanduser(options.proxy_file)))
    return tuple(dict.fromkeys(proxies))


def proxy_name(proxy: str) -> str:
    """Its host and port, fit for messages."""
    return proxy.partition("://")[2].rpartition("@")[2]


def _read_file(path: Path) -> list[str]:
    try:
        content = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"--proxy-file: cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"--proxy-file: {path} is not UTF-8 text; save it as UTF-8") from None
    proxies, bad = [], []
    for number, line in enumerate(content.split("\n"), 1):
        if text := re.split(r"(?:^|\s)#", line)[0].strip():
            if proxy := _proxy_url(text):
                proxies.append(proxy)
            else:
                bad.append(str(number))
    if bad:
        where = f"line {bad[0]}" if len(bad) == 1 else f"lines {', '.join(bad[:50])}"
        more = f" and {len(bad) - 50} more" if len(bad) > 50 else ""
        raise InputError(f"{path} {where}{more}: not an HTTP or SOCKS5 proxy; {_FORMS}")
    if not proxies:  # going on would fetch directly
        raise InputError(f"--proxy-file: {path} lists no proxy; add one, or drop the option")
    return proxies


def _proxy_url(text: str) -> str | None:
    prefix = re.match(r"(\w+)://", text)
    scheme = _SCHEMES.get(prefix[1].lower() if prefix else "http")
    rest = text[prefix.end() :] if prefix else text
    match = _AS_URL.fullmatch(rest) or _AS_FIELDS.fullmatch(rest)
    if not (scheme and match and 0 < int(match["port"]) < 65536):
        return None
    login = ""
    if match["user"]:
        parts = [match["user"], match["password"] or ""]
        if match.re is _AS_URL:
            parts = [unquote(part) for part in parts]
        login = ":".join(quote(part, safe="") for part in parts) + "@"
    return f"{scheme}://{login}{match['host'].lower()}:{int(match['port'])}"
