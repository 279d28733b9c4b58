"""Which of the requests that a user's spider has made are queued, and why the others are not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import TYPE_CHECKING

from streamspider.model import LEFT_OUT, Parsed, Request
from streamspider.parse.media_types import type_of_url
from streamspider.policy.files import is_wanted
from streamspider.policy.listings import OFFSITE, voucher_of, vouching

if TYPE_CHECKING:
    from streamspider.policy.links import LinkPolicy, Referrer, Refusal

NOT_DOWNLOADED = f"{LEFT_OUT}--download does not take this file"
_HINTS = {"scope": "; offsite=True or response.download would fetch it"}


def without_refused(
    parsed: Parsed, links: LinkPolicy, download: Sequence[str], scope: Set[str], referrer: Referrer
) -> Parsed:
    """Those that are left out are counted, each under its reason."""
    kept, counts = [], Counter(parsed.counts)
    left_out = {rule: list(urls) for rule, urls in (parsed.left_out or {}).items()}
    for one in vouching_for_files(parsed.requests, download):
        if refusal := links.refusal(one.url, scope, referrer, chosen=True, voucher=voucher_of(one)):
            counts[LEFT_OUT + refusal.reason + _HINTS.get(refusal.rule, "")] += 1
            left_out.setdefault(refusal.rule, []).append(one.url)
        else:
            kept.append(one)
    return replace(parsed, requests=kept, counts=counts, left_out=left_out)


def redirect_left_out(refusal: Refusal) -> dict[str, int]:
    return {f"{LEFT_OUT}it redirects, and {refusal.reason}": 1}


def vouching_for_files(requests: Iterable[Request], download: Sequence[str]) -> list[Request]:
    """A file whose name shows it to be of a type that the task downloads may be on a CDN."""
    return [
        replace(one, context={**one.context, **vouching(OFFSITE)})
        if download and not voucher_of(one) and is_wanted(type_of_url(one.url), download)
        else one
        for one in requests
    ]
