"""The language that a page is written in."""

from __future__ import annotations

import re

from turbohtml import Document

_CODE = re.compile(r"\s*([a-z]{2,3})(?![a-z])", re.IGNORECASE)
_UNKNOWN = ("und", "zxx", "mul")
_DECLARING = 'meta[property="og:locale"], meta[http-equiv="content-language" i]'
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
# The detector's languages, in its three letters and in the usual two.
_PAIRS = (
    "afr:af aka:ak amh:am ara:ar aze:az bel:be ben:bn bul:bg cat:ca ces:cs cmn:zh cym:cy dan:da "
    "deu:de ell:el eng:en epo:eo est:et fin:fi fra:fr guj:gu heb:he hin:hi hrv:hr hun:hu hye:hy "
    "ind:id ita:it jav:jv jpn:ja kan:kn kat:ka khm:km kor:ko lat:la lav:lv lit:lt mal:ml mar:mr "
    "mkd:mk mya:my nep:ne nld:nl nob:nb ori:or pan:pa pes:fa pol:pl por:pt ron:ro rus:ru sin:si "
    "slk:sk slv:sl sna:sn spa:es srp:sr swe:sv tam:ta tel:te tgl:tl tha:th tuk:tk tur:tr ukr:uk "
    "urd:ur uzb:uz vie:vi yid:yi zul:zu"
)
_TWO_LETTERS = {pair[:3]: pair[4:] for pair in _PAIRS.split()}


def language_of(text: str, document: Document | None = None) -> str | None:
    """An ISO 639 code: the one that the page declares, or else a guess from its text."""
    declared, start = _declared(document) if document else None, text[:1000]
    # Templates say "en" whatever their pages hold.
    if declared == "en" and not _is_mostly_latin(start):
        return _guess(start) or declared
    return declared or _guess(text[:2000])


def _is_mostly_latin(text: str) -> bool:
    if text.isascii():
        return True
    latin = len(text.encode("ascii", "ignore").translate(None, _NOT_LETTERS))
    return latin >= 0.6 * len(text) or latin >= 0.6 * sum(map(str.isalpha, text))


def _declared(document: Document) -> str | None:
    root = document.root
    code = root and (root.attr("lang") or root.attr("xml:lang"))
    if not code and (meta := document.select_one(_DECLARING)):
        code = meta.attr("content")
    found = _CODE.match(code or "")
    return found[1].lower() if found and found[1].lower() not in _UNKNOWN else None


def _guess(text: str) -> str | None:
    from turbohtml.detect import detect_language

    guess = detect_language(text)
    code = guess.language if guess.confidence > 0.5 else None
    return _TWO_LETTERS.get(code, code) if code else None
