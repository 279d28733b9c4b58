"""Whether a site's rules still fit its pages, judged by the counts of a round."""

from __future__ import annotations

from collections.abc import Mapping

from streamspider.frontier import RepeatingTask

# One odd page, such as a gallery, says nothing about the rules.
_FEWEST_MISSES = 3


def counts_so_far(site: RepeatingTask) -> Mapping[str, int]:
    """The counts of its last completed round.

    A field's misses add up until its rule matches again, so that a quiet round clears no warning.
    """
    earlier = site.carried_counts
    if site.round_counts is None:
        return earlier
    counts = dict(site.round_counts)
    for miss, misses in earlier.items():
        kind, _, field = miss.partition(":")
        if kind != "rule_miss" or (hit := f"rule_hit:{field}") in counts:
            continue
        if miss not in counts:
            counts |= {name: earlier[name] for name in (miss, hit) if name in earlier}
        elif hit not in earlier:
            counts[miss] += misses
    return counts


def rules_warning(counts: Mapping[str, int]) -> str | None:
    """A sentence for `status` if the rules have stopped matching."""
    faults = []
    for name, misses in sorted(counts.items()):
        kind, _, field = name.partition(":")
        if kind != "rule_miss" or not misses:
            continue
        hits = counts.get(f"rule_hit:{field}", 0)
        essential = field in ("title", "text", "published")
        if misses > hits and (misses >= _FEWEST_MISSES or (essential and not hits)):
            fault = (
                "no text was found" if field == "articles" else f'the "{field}" rule found nothing'
            )
            faults.append(f"{fault} on {misses} of {hits + misses} pages")
    if counts.get("lists") and not counts.get("article_links") and not counts.get("articles"):
        faults.append('no link to an article was found, so check "articles" and "follow"')
    elif counts.get("follow_tried") and not counts.get("follow_links"):
        faults.append('no link on the start pages matches "follow"')
    if not faults:
        return None
    return f"the rules have stopped matching: {'; '.join(faults)} (try `streamspider site test`)"
