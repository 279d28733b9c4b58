import importlib.util
import sys

import pytest

from streamspider.store.store import Store
from tests.support.shared import shared


@pytest.fixture
def store(tmp_path):
    opened = Store(f"sqlite:///{tmp_path}/pages.db")
    yield opened
    opened.close()


def _shared_module(relative):
    path = shared(relative)
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def score():
    return _shared_module("conformance/score_articles.py").score
