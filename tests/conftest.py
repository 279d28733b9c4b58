import contextlib
import itertools
import os
import signal

import pytest

from tests.support.crawling import Rig
from tests.support.webserver import WebServer


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("STREAMSPIDER_")]:
        if name != "STREAMSPIDER_TEST_ALL":
            monkeypatch.delenv(name)


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as made:
        yield made


@pytest.fixture
def new_site():
    """Each call gives a site on its own loopback address, which is its own top domain."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            WebServer(**{"host": f"127.3.0.{next(numbers)}", **options})
        )


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture
def broken_java(tmp_path, monkeypatch):
    java = tmp_path / "jdk" / "bin" / "java"
    java.parent.mkdir(parents=True)
    java.write_text("#!/bin/sh\nexit 1\n")
    java.chmod(0o755)
    (tmp_path / "jdk" / "release").write_text('JAVA_VERSION="17"')
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "jdk"))


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and the programs that tests interrupt would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Spreads the files that start JVMs among the others, which mostly wait. None comes last."""
    heavy = dict.fromkeys(one.path for one in items if one.get_closest_marker("flink"))
    light = dict.fromkeys(one.path for one in items if one.path not in heavy)
    place = {path: number / len(light) for number, path in enumerate(light)}
    place |= {path: 0.7 * number / len(heavy) for number, path in enumerate(heavy)}
    items.sort(key=lambda one: (place[one.path], one.path))
