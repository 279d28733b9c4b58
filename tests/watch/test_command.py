"""`crawl --watch`, on Flink."""

import threading

import pytest

from tests.support.commands import Shell
from tests.support.shop import SPIDER, Shop
from tests.support.waiting import wait_for
from tests.support.webserver import Answer


@pytest.mark.flink
def test_a_killed_look_is_resumed_and_tells_its_changes_and_warnings(tmp_path, site):
    shop, killed = Shop(site), threading.Event()
    (tmp_path / "shop.py").write_text(SPIDER)
    crawl = ["crawl", shop.url, "--spider", "shop.py", "--watch", "shop", "--delay", 0]
    with Shell(tmp_path) as shell:
        assert "Watch: 6 new, 0 changed, 0 gone" in shell.run(*crawl).stderr
        shop.prices |= {"A-0": 1, "A-4": 1}
        del shop.prices["A-5"]
        shop.broken["/p/A-1"] = Answer("no", 400)
        shop.broken["/p/A-3"] = lambda visit: killed.wait(240) and Answer(shop.body(visit.path))
        shell.start(*crawl)
        wait_for(lambda: site.count("/p/A-3") == 2, timeout=240)
        shell.kill_everything()
        killed.set()

        summary = shell.run(*crawl).stderr
        rows = shell.export("--changes", "--since", 6)
        shown = shell.run("task", "show", rows[0]["task"]).stdout

    assert "Resuming" in summary
    assert "Watch: 0 new, 2 changed, 1 gone, 2 unchanged." in summary
    found = sorted((row["change"], row["key"]) for row in rows)
    assert found == [("changed", "A-0"), ("changed", "A-4"), ("gone", "A-5")]
    warning = "Warning: 1 x an item stays as it was, since its page failed"
    assert warning in summary
    assert warning in shown
