"""Whether a site's rules still fit its pages, judged by the counts of a round."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Literal, TypedDict

from streamspider.health import FEWEST_OF_SITE, USUAL, noted_warnings, with_prefix
from streamspider.model import TaskStatus, TaskWarning

if TYPE_CHECKING:
    from streamspider.frontier import RepeatingTask

START_PAGES = "start_pages"  # those whose strays were counted
# And a folder: the links there that look like articles, but that the rules take for none.
STRAYS = "strays:"
# Before either name: the same for the lists that start pages link to, which are judged apart.
SECTION = "section_"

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
    return counts | _usual_strays(counts, "") | _usual_strays(counts, SECTION)


def _usual_strays(counts: Mapping[str, int], group: str) -> dict[str, int]:
    """Those of the first round that read all these pages, which the rules were written to skip."""
    pages, strays = group + START_PAGES, group + STRAYS
    if counts.get(pages, 0) <= counts.get(USUAL + pages, 0):
        return {}
    return {USUAL + name: n for name, n in counts.items() if name.startswith((strays, pages))}


def _new_strays(counts: Mapping[str, int], group: str) -> Iterator[tuple[str, int]]:
    """Folders, and the number of links under each."""
    pages = counts.get(group + START_PAGES, 0)
    if pages > counts.get(USUAL + group + START_PAGES, 0):
        return
    for folder, links in with_prefix(counts, group + STRAYS).items():
        usual = counts.get(USUAL + group + STRAYS + folder, 0)
        # One link may stand on each page.
        if links >= 2 * usual + _FEWEST_MISSES and links - usual > pages:
            yield folder, links


class SiteWarning(TypedDict):
    """Fields of a `SiteStatus`."""

    warning: str | None
    warning_kind: Literal["rules", "failing", "other"] | None


def site_warning(counts: Mapping[str, int]) -> SiteWarning:
    failed, read = counts.get("failed", 0), counts.get("lists", 0) + counts.get("articles", 0)
    if failed and not read:
        return SiteWarning(warning="its last round could read no page", warning_kind="failing")
    failing = None
    if failed >= FEWEST_OF_SITE and failed > counts.get("fetched", 0):
        failing = f"{failed:,} pages failed in its last round, which is most of them"
    rules = rules_warning(counts)
    text = "; ".join(filter(None, [rules, failing, *noted_warnings(counts)]))
    if not text:
        return SiteWarning(warning=None, warning_kind=None)
    return SiteWarning(
        warning=text, warning_kind="rules" if rules else "failing" if failing else "other"
    )


def news_warnings(task: TaskStatus) -> list[TaskWarning]:
    if task.site:
        text = rules_warning(task.counts)
        return [TaskWarning("rules", text)] if text else []
    has_found = task.items or "article_links" in task.counts or not task.fetched
    return [] if has_found else [TaskWarning("no_items", "no article, or link to one, was found")]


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
    for folder, links in dict([*_new_strays(counts, SECTION), *_new_strays(counts, "")]).items():
        advice = 'add them to "articles", or else to "ignore"'
        faults.append(f"{links} links under {folder} look like articles, so {advice}")
    if not faults:
        return None
    return f"the rules have stopped matching: {'; '.join(faults)}"
