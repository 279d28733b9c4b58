import os
import shutil

import pytest

from tests.web.serving import dashboard, publish_gazette

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# So that no test waits out the pause between two polls.
QUICK_POLLS = """{
    const wait = setTimeout;
    setTimeout = (work, ms, ...rest) => wait(work, work.name === "poll" ? 300 : ms, ...rest);
}"""


@pytest.fixture
def web(rig):
    with dashboard(rig) as session:
        yield session


@pytest.fixture
def gazette(new_site):
    return publish_gazette(new_site())


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    # The shell has no windows to draw, and so costs far less.
    names = "chromium-headless-shell", "chromium", "chromium-browser"
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        stop = pytest.fail if os.environ.get("STREAMSPIDER_TEST_ALL") else pytest.skip
        stop("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser):
    """A tab that says yes to questions. A script error or a breach of the policy fails the test."""
    faults = []

    def on_console(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    with browser.new_context(locale="en-GB", viewport={"width": 1280, "height": 900}) as context:
        context.add_init_script(QUICK_POLLS)
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("console", on_console)
        tab.on("dialog", lambda dialog: dialog.accept())
        yield tab
    assert not faults
