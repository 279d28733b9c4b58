"""Site rules: reading, editing, trying and saving them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from fastapi import APIRouter
from pydantic import BaseModel, Field

from streamspider.config.settings import TaskOptions
from streamspider.errors import InputError
from streamspider.news import preview as previewing
from streamspider.news import sites
from streamspider.news.rules.site_rules import SiteRules, parse_rules
from streamspider.news.suggest import draft_rules
from streamspider.news.web.site_form import RULES, Draft, SiteForm, apply_form, read_draft
from streamspider.parse.urls import seed_url
from streamspider.web.api.shapes import Body, TaskId
from streamspider.web.context import MAX_LOOK_UP_DELAY, Crawl

_LINKS_PER_LIST = 200

router = APIRouter(prefix="/api", tags=["sites"])


class Site(BaseModel):
    name: str
    version: int
    text: str


class SavedSite(Site):
    offer_reread: bool = Field(description="Whether stored articles were read by other rules")


class NewRules(Body):
    text: str
    replaces: int | None = Field(
        default=None,
        description="The version that was edited, or 0 for a new site. Any other in force is kept.",
    )
    name: str | None = Field(
        default=None,
        description="The site that was edited. Rules without a name keep this one, "
        "and rules with another are saved only as a new site.",
    )


class Edit(Body):
    text: str = ""
    form: SiteForm | None = None


class Sampling(Body):
    url: str
    delay: float = Field(default=1.0, ge=0, le=MAX_LOOK_UP_DELAY)
    render: str = "never"


class SuggestedDraft(Draft):
    notes: list[str] = Field(description="What the rules cover, and what they leave out")


class Trial(Body):
    url: str
    text: str | None = Field(default=None, description="Rules; without them all is automatic")


class Preview(BaseModel):
    url: str
    title: str | None
    note: str | None = Field(description="Why there is no article")
    warning: str | None = Field(description="Why a drawn page may not be whole")
    is_story: bool = Field(description="An article's page, even if no text was found on it")
    fields: Sequence[previewing.PreviewField]
    links: Sequence[previewing.PreviewLink] = Field(description="The first of each list")
    link_counts: Mapping[str, int]


@router.get("/sites/{name}")
def site(crawl: Crawl, name: str) -> Site:
    """The rules in force, as they were written."""
    # The version first: a save in between must show as a conflict.
    version = sites.version_in_force(crawl.backend, name)
    return Site(name=name, version=version, text=sites.site_text(crawl.backend, name))


@router.post("/sites")
def save_site(crawl: Crawl, rules: NewRules) -> SavedSite:
    """Puts the rules in force. Wrong ones change nothing."""
    text, replaces = rules.text, rules.replaces
    if rules.name and parse_rules(text, RULES).name != rules.name:
        if read_draft(text).form.name:
            replaces = 0
        else:  # it is named after its host, which has changed
            text = apply_form(text, SiteForm(name=rules.name))
    saved = sites.add_site(crawl.backend, text, RULES, replaces)
    offer = sites.has_outdated_articles(crawl.backend, saved)
    return SavedSite(name=saved.name, version=saved.version, text=text, offer_reread=offer)


@router.delete("/sites/{name}", status_code=204)
def remove_site(crawl: Crawl, name: str) -> None:
    """Ends its rounds. Its articles stay."""
    sites.remove_site(crawl.backend, name)


@router.post("/sites/{name}/archive")
def fill_archive(crawl: Crawl, name: str) -> TaskId:
    """Starts a background task that fetches its older articles."""
    return TaskId(id=sites.fill_archive(crawl.backend, name))


@router.post("/rules/edit")
def edit_rules(edit: Edit) -> Draft:
    """The text with the form's values in it, and the form of that text. Nothing is saved."""
    return read_draft(apply_form(edit.text, edit.form) if edit.form else edit.text)


@router.post("/rules/suggest")
def suggest_rules(crawl: Crawl, sampling: Sampling) -> SuggestedDraft:
    """Reads a few pages of a site, politely, and drafts its rules."""
    url = seed_url(sampling.url, routes=True)
    with crawl.turn_to_fetch(url, sampling.delay):
        text, notes = draft_rules(url, crawl.worker, delay=sampling.delay, render=sampling.render)
    return SuggestedDraft(**dict(read_draft(text)), notes=notes)


@router.post("/rules/preview")
def preview_rules(crawl: Crawl, trial: Trial) -> Preview:
    """Fetches one page, and tells what would be kept and where its links would go."""
    url = seed_url(trial.url, routes=True)
    rules = None if trial.text is None else parse_rules(trial.text, RULES)
    with crawl.turn_to_fetch(url, look_up_delay(rules)):
        found = previewing.preview(rules, url, crawl.worker)
    counts: Counter[str] = Counter()
    links = []
    for link in found.links:
        counts[link.queue] += 1
        if counts[link.queue] <= _LINKS_PER_LIST:
            links.append(link)
    return Preview(
        url=found.url,
        title=found.title,
        note=found.note,
        warning=found.warning,
        is_story=found.is_story,
        fields=found.fields,
        links=links,
        link_counts=counts,
    )


def look_up_delay(rules: SiteRules | None) -> float:
    delay = (rules or TaskOptions()).delay
    if delay > MAX_LOOK_UP_DELAY:
        raise InputError(
            f"a preview waits at most {MAX_LOOK_UP_DELAY} s between requests: "
            "lower the delay while you try the rules"
        )
    return delay
