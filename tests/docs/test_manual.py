import re
import shlex

import pytest

from streamspider.cli.parser import build_parser
from streamspider.frontier.keys import DomainKey, ServerKey, TaskKey
from tests.docs.reference import PATH, reference
from tests.support.shared import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_reference_is_what_the_declarations_say():
    assert PATH.read_text() == reference(), "run: python -m tests.docs.reference"


@each_page
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@each_page
def test_links_lead_to_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)", page.read_text()):
        text = (page.parent / file if file else page).read_text().lower()
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []


def test_every_command_shown_is_one_that_the_program_takes():
    text = "\n".join(page.read_text() for page in PAGES).replace("\\\n", " ")
    shown = re.findall(r"^(?:\$ )?(?:uv run )?streamspider ([a-z].*)", text, re.MULTILINE)
    blocks = "\n".join(re.findall(r"```\w*\n(.*?)```", text, re.DOTALL))
    commands = [re.split(r" [|>&]", line)[0] for line in shown if line in blocks]
    assert len(commands) > 10
    for command in commands:
        assert build_parser().parse_args(shlex.split(command, comments=True)).handler


def test_the_architecture_page_lists_every_key():
    shown = re.findall(r"`(spider:[\w:-]+)", (ROOT / "docs" / "architecture.md").read_text())
    assert {*TaskKey, *DomainKey, *ServerKey} ^ set(shown) == {"spider:sites"}
