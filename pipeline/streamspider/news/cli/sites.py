"""What each `site` command does."""

from __future__ import annotations

import time
from argparse import Namespace

from streamspider.cli.inputs import backend_of, private_hosts
from streamspider.cli.status import show_sites
from streamspider.cli.tasks import note_no_worker
from streamspider.cli.terminal import say, show, show_json, show_table
from streamspider.news import sites
from streamspider.news.rules.file import read_rules_file
from streamspider.parse.urls import seed_url

_PROGRESS_S = 5


def add(flags: Namespace) -> None:
    text = read_rules_file(flags.file)
    with backend_of(flags, create=True) as backend:
        name, version, rules, earlier = saved = sites.add_site(backend, text, flags.file)
        show(name)
        say(f"Version {version} of {name} is in force.")
        _say_hints(rules.hints, flags.file)
        if earlier and not set(earlier.start) & set(rules.start):
            say(
                f"Warning: it replaces rules that started at {earlier.start[0]}. If those were "
                f"another site's, `streamspider site show {name} --version {version - 1}` prints "
                'them: give each file its own "name", and add both again.'
            )
        if sites.has_outdated_articles(backend, saved):
            say(f"Stored articles keep their old values until: streamspider site reread {name}")
        if watch := rules.task_options().watch:
            say(f"For its corrections: streamspider export --watch {watch} --changes")
        note_no_worker(backend.frontier.overview.workers())


def listing(flags: Namespace) -> None:
    with backend_of(flags) as backend:
        frontier = backend.frontier
        found = sites.site_statuses(frontier.schedules.listing(), frontier.tasks.live())
    if flags.json:
        show_json({"sites": found})
    else:
        show_sites(found)


def show_rules(flags: Namespace) -> None:
    with backend_of(flags) as backend:
        _show_lines(sites.site_text(backend, flags.name, flags.version))


def remove(flags: Namespace) -> None:
    with backend_of(flags) as backend:
        sites.remove_site(backend, flags.name)


def archive(flags: Namespace) -> None:
    with backend_of(flags) as backend:
        show(sites.fill_archive(backend, flags.name))
        note_no_worker(backend.frontier.overview.workers())


def reread(flags: Namespace) -> None:
    from streamspider.news.reread import reread as read_again

    with backend_of(flags) as backend:
        rules, said = sites.rules_in_force(backend, flags.name), time.monotonic()
        for progress in read_again(backend.store, rules):
            if time.monotonic() > said + _PROGRESS_S:
                say(f"{progress.read:,} of {progress.total:,}")
                said = time.monotonic()
    if flags.json:
        show_json(progress)
    else:
        show(progress.summary)


def test(flags: Namespace) -> None:
    from streamspider.cli.job import worker_options
    from streamspider.news.preview import preview
    from streamspider.news.rules.site_rules import parse_rules

    rules, url = (
        parse_rules(read_rules_file(flags.file), flags.file),
        seed_url(flags.url, routes=True),
    )
    _say_hints(rules.hints, flags.file)
    found = preview(rules, url, worker_options(flags), private_hosts([url]))
    if found.warning:
        say(f"Warning: {found.warning}")
    if flags.json:
        show_json(found)
        return
    if found.note:
        show(f"No article: {found.note}")
    for field in found.fields:
        origin = "automatic: its rule found nothing" if field.rule_missed else field.origin
        first, *rest = (field.value or "-").splitlines() or ["-"]
        show(f"{field.name} ({origin}): {first}")
        for line in rest:
            show(f"    {line}")
    show()
    show_table(("LIST", "LINK", ""), ((one.queue, one.url, one.reason) for one in found.links))


def suggest(flags: Namespace) -> None:
    from streamspider.cli.job import worker_options
    from streamspider.news.suggest import suggest as draft

    url = seed_url(flags.url, routes=True)
    say(f"Sampling {url}, one request every {flags.delay:g} s.")
    _show_lines(draft(url, worker_options(flags), private_hosts([url]), flags.delay, flags.render))


def _say_hints(hints: tuple[str, ...], filename: str) -> None:
    for hint in hints:
        say(f"Warning: {filename} {hint}")


def _show_lines(text: str) -> None:
    for line in text.expandtabs(2).splitlines():
        show(line)
