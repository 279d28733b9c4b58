"""What sets a page apart from others that have its text."""

from __future__ import annotations

import re

from turbohtml import Document

_LONGEST_BLURB = 450
_MOST_VIDEOS = 5
_PLAYERS = (
    "video[src], video[poster], video > source[src], audio[src], audio > source[src],"
    " iframe:is([allowfullscreen], [src*=embed], [src*=player], [src*=video], [data-src*=embed]),"
    ' [data-video-id], [videoid], meta:is([property^="og:video"], [name="twitter:player"])'
)
_NAMING = ("src", "data-src", "poster", "data-video-id", "videoid", "content")
_STATED = re.compile(r'"(?:embedUrl|contentUrl)"\s*:\s*"([^"]{1,500})"')
_PASSING = re.compile(r"(?i)[?&](?!(?:v|\w*id)=)[^&]*|[?&]\w*(?:sid|sessionid)=[^&]*")


def videos_of(document: Document, text: str) -> str:
    """What the page plays, if it has so little text that this is its story. Else empty."""
    if len(text) > _LONGEST_BLURB:
        return ""
    players = (one for one in document.select(_PLAYERS) if not one.closest("aside, nav, footer"))
    found = [next(filter(None, map(player.attr, _NAMING)), "") for player in players]
    for script in document.select('script[type*="ld+json" i]'):
        if '"VideoObject"' in (data := script.text):
            found += _STATED.findall(data)[:1]
    # Without tokens and other parameters that change from one visit to the next.
    return " ".join(_PASSING.sub("", address[:500]) for address in found[:_MOST_VIDEOS])
