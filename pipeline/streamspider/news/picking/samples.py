"""The page that an editor clicks in, and other articles of its site to try a rule on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

from streamspider.config.settings import WorkerOptions
from streamspider.errors import InputError, PageError
from streamspider.news.extract.addresses import looks_like_article
from streamspider.news.preview import Html, Preview, Previewer
from streamspider.news.rules.site_rules import SiteRules

OTHER_ARTICLES = 3
MAX_SAMPLE_BYTES = 8 * 2**20
_MOST_FETCHES = 10
_BEFORE_ALL = 3  # more than any link promises


@dataclass(frozen=True, slots=True)
class Samples:
    page: Html
    others: tuple[Html, ...]

    @property
    def size(self) -> int:
        return sum(len(one.body) for one in (self.page, *self.others))


def fetch_samples(rules: SiteRules | None, url: str, worker: WorkerOptions) -> Samples:
    """Raises PageError if the page itself cannot be fetched."""
    with closing(Previewer(rules, worker)) as previewer:
        first, html = previewer.preview(url, further_pages=False)
        if html is None or len(html.body) > MAX_SAMPLE_BYTES:
            raise InputError(
                f"only an HTML page of up to {MAX_SAMPLE_BYTES // 2**20} MB can be shown: "
                "preview another article"
            )
        starts = list(rules.start) if rules else []
        return Samples(html, tuple(_other_articles(previewer, first, starts, {url})))


def _other_articles(
    previewer: Previewer, first: Preview, starts: list[str], tried: set[str]
) -> Iterator[Html]:
    """Follows the links that a round would, from the start pages on."""
    articles = [first.url]
    tried = {*tried, first.url}
    links = dict.fromkeys(starts, 0) | _promise_of_links(first)
    links |= dict.fromkeys(starts[:1], _BEFORE_ALL)

    def rank(url: str) -> tuple[int, int]:
        # Sections differ in their markup, so addresses unlike the samples' come first.
        return links[url], -max(len(_folders(url) & _folders(one)) for one in articles)

    for _ in range(_MOST_FETCHES):
        url = max((url for url in links if url not in tried), key=rank, default=None)
        if url is None or len(articles) > OTHER_ARTICLES:
            return
        tried.add(url)
        try:
            found, html = previewer.preview(url, further_pages=False)
        except PageError:
            continue
        tried.add(found.url)
        links |= _promise_of_links(found)
        is_new = found.is_story and found.url not in articles
        if is_new and html and len(html.body) <= MAX_SAMPLE_BYTES:
            articles.append(found.url)
            yield html


def _folders(url: str) -> set[str]:
    return set(url.split("/")[:-1])


def _promise_of_links(found: Preview) -> dict[str, int]:
    """The higher, the likelier an article."""
    return {
        link.url: (link.queue == "high") + looks_like_article(link.url)
        for link in found.links
        if link.queue != "dropped"
    }
