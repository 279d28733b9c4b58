"""Which hosts belong to one owner, by the Public Suffix List that ships with tldextract."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract


def top_domain(host: str) -> str:
    """The registrable domain. An IP address or a bare suffix is its own domain."""
    return _split(host)[0]


def shared_suffix(host: str) -> str:
    """The suffix under which one company hosts many owners, such as blogspot.com, or ""."""
    return _split(host)[1]


@lru_cache(maxsize=32_768)
def _split(host: str) -> tuple[str, str]:
    host = host.lower().rstrip(".")
    labels = host.split(".")
    if ":" in host or labels[-1].isdigit() or len(labels) == 1:
        return host, ""
    parts = _suffix_list()(host)
    if not parts.suffix:
        return ".".join(labels[-2:]), ""
    return parts.top_domain_under_public_suffix or host, parts.suffix if parts.is_private else ""


@cache
def _suffix_list() -> TLDExtract:
    from tldextract import TLDExtract  # slow to import, and IP addresses need no list

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
