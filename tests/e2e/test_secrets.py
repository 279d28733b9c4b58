"""What a local job leaves of a task's secrets in its data folder."""

import pytest

pytestmark = pytest.mark.flink

SPIDER = """
from streamspider import Spider

spider = Spider("own", headers={"X-Api-Key": "s3cret-declared"})

@spider.stage
def page(response):
    yield {"status": response.status}
"""


def files_with(text, folder):
    return [one.name for one in folder.rglob("*") if one.is_file() and text in one.read_bytes()]


def test_a_crawl_leaves_only_the_secrets_that_it_names(shell, site, new_site):
    (shell.folder / "own.py").write_text(SPIDER)
    with_login = new_site().page("/", "").replace("://", "://ann:s3cret@")
    flags = "--spider", "own.py", "--header", "Authorization: for-retry", "--delay", 0
    done = shell.run("crawl", with_login, site.url("/gone"), *flags)
    headers = site.visits[-1].headers
    assert (headers["X-Api-Key"], headers["Authorization"]) == ("s3cret-declared", "for-retry")
    assert "Redis keeps --header Authorization for ten minutes" in done.stderr
    assert "A copy may stay longer in" in done.stderr
    assert files_with(b"s3cret", shell.data) == []
