"""What a spider prints and logs under `crawl`."""

import pytest

from tests.support.crawling import links

pytestmark = pytest.mark.flink

SPIDER = """
import logging, pathlib, time
from streamspider import Spider

spider = Spider("talk")
log = logging.getLogger(__name__)
log.setLevel(logging.INFO)

@spider.start
def begin(seed):
    print("from the director", flush=True)
    yield spider.request(seed.url)

@spider.stage
def page(response):
    print("title:", response.text, sep="\\t")
    log.info("its own level")
    logging.getLogger("library").info("not asked for")
    logging.warning("a warning")
    while not pathlib.Path("go-on").exists():
        time.sleep(0.05)
    for number in range(5000):
        print(number)
    print("the end", end="")
"""


def test_prints_logs_and_the_job_s_warnings_are_seen_and_flink_s_are_not(shell, site):
    site.page("/", links(title="\x1b[2J"))
    (shell.folder / "talk.py").write_text(SPIDER)
    crawl = shell.start("crawl", site.url(), "--spider", "talk.py", "--delay", 0)
    crawl.wait_for_text('Warning: spider "talk" holds up its own tasks')
    assert crawl.stdout == "from the director\ntitle:\t<title>\\x1b[2J</title>\n"
    (shell.folder / "go-on").touch()
    assert crawl.wait() == 0
    assert crawl.stdout.splitlines()[2:] == [*map(str, range(5000)), "the end"]
    ours = ("[", "Starting task", "Warning: spider", "Completed", "Export with")
    assert [line for line in crawl.stderr.splitlines() if not line.startswith(ours)] == [
        "INFO:talk:its own level",
        "WARNING:root:a warning",
        '  Warning: the spider "talk" gave no item',
    ]
