"""What a search matches. It is decided here, since each database has its own idea of a letter."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator

from streamspider.errors import InputError
from streamspider.store.values import clean

MAX_SEARCH_LENGTH = 1000

# Accents, the vowel marks of Hebrew and Arabic, and what only guides the layout.
_IGNORED = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u0652\xad\u200b-\u200f\u2060\ufeff]"
)
_PLAIN_FORMS = {
    "'": "\u2018\u2019\u201a\u201b\u2032\u02bc",
    '"': "\u201c\u201d\u201e\u201f\xab\xbb",
    "-": "\u2010\u2012\u2013\u2014\u2212",
    "i": "\u0131",  # its capital is I
}
_HAN = "\u3400-\u9fff\U00020000-\U000323af"
_PHRASE = re.compile(r'(?<!\S)"([^"]+)"(?!\S)')
_WORD = re.compile(rf"([{_HAN}]+)|([^\s{_HAN}]+)")
_PUNCTUATION = ",;:!?\u3001\u3002\u300a\u300b\u300c\u300d"


def fold(text: str) -> str:
    """Without letter case, accents and typography."""
    if text.isascii():
        return text.lower()
    text = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
    for plain, forms in _PLAIN_FORMS.items():
        for form in forms:
            text = text.replace(form, plain)
    return unicodedata.normalize("NFC", text)  # Korean syllables and kana are whole again


class Words:
    """What was typed into a search: words in any order, and phrases in double quotes."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_SEARCH_LENGTH:
            raise InputError(
                f"a search has at most {MAX_SEARCH_LENGTH:,} characters: give fewer words"
            )
        text = fold(clean(text))
        self._phrases = [" ".join(one.split()) for one in _PHRASE.findall(text)]
        found = _WORD.findall(_PHRASE.sub(" ", text))
        self._chinese = [run for run, _ in found if run]
        self._words = [bare for _, word in found if (bare := word.strip(_PUNCTUATION).rstrip("."))]
        if not self:
            self._words = text.split()  # the punctuation itself is looked for

    def __bool__(self) -> bool:
        return bool(self._words or self._chinese or self._phrases)

    def are_in(self, texts: Iterable[str | None]) -> bool:
        """Each may be in another of the texts, and part of a longer word."""
        whole = fold(" \0 ".join(filter(None, texts)))
        for word in self._words:
            if word not in whole:
                return False
        if not all(_has_parts(whole, run) for run in self._chinese):
            return False
        spaced = " ".join(whole.split()) if self._phrases else ""
        return all(phrase in spaced for phrase in self._phrases)


def _has_parts(text: str, run: str) -> bool:
    """Chinese has no spaces, so any cut into parts of two or more characters counts as words."""
    if run in text:
        return True
    cuts = {0}
    for start in range(len(run)):
        if start in cuts:
            cuts.update(end for end in (start + 2, start + 3) if run[start:end] in text)
    return len(run) in cuts


def texts_of(value: object) -> Iterator[str]:
    """The text in a JSON value, without its syntax."""
    pending = [value]
    while pending:
        match one := pending.pop():
            case dict():
                pending += [*one, *one.values()]
            case list():
                pending += one
            case str() | int() | float():
                yield str(one)
