"""Builds `sources/` with the packages that its lock file pins, once, in the user's cache."""

import functools
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from streamspider.local.files import cache_folder, locked

_SOURCES = Path(__file__).with_name("sources")
_CACHE = cache_folder() / "test-apps"  # the user's own: tests point XDG_CACHE_HOME elsewhere
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
_DOCSIFY = ("dist/docsify.min.js", "dist/themes/core.min.css")
_STEPS = (
    "npm ci --ignore-scripts --no-audit --no-fund",
    "node_modules/.bin/esbuild shop.jsx recipes.js feed.jsx --outdir=out --bundle --splitting"
    " --format=esm --minify --jsx=automatic --define:__VUE_OPTIONS_API__=true"
    " --define:__VUE_PROD_DEVTOOLS__=false --define:__VUE_PROD_HYDRATION_MISMATCH_DETAILS__=false",
)


def need(*programs):
    """The path of the first of these programs that is installed. Without any, the test skips."""
    found = next(filter(None, map(shutil.which, programs)), None)
    if not found:
        stop = pytest.fail if os.environ.get("STREAMSPIDER_TEST_ALL") else pytest.skip
        stop(f"{programs[0]} is not on PATH")
    return found


def browser_program():
    return need(*_BROWSERS)


@functools.cache
def assets():
    """File name to content."""
    browser_program()
    sources = b"".join(path.read_bytes() for path in sorted(_SOURCES.iterdir()) if path.is_file())
    built = _CACHE / hashlib.sha256(sources + repr((_STEPS, _DOCSIFY)).encode()).hexdigest()[:16]
    _CACHE.mkdir(parents=True, exist_ok=True)
    with locked(_CACHE / "lock"):
        if not built.exists():
            need("npm")
            _build(built)
    return {path.name: path.read_bytes() for path in built.iterdir()}


def _build(target):
    with tempfile.TemporaryDirectory(dir=_CACHE) as folder:
        shutil.copytree(_SOURCES, folder, dirs_exist_ok=True)
        for step in _STEPS:
            done = subprocess.run(step.split(), cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, f"{step}:\n{done.stderr}"
        for name in _DOCSIFY:
            shutil.copy(Path(folder, "node_modules/docsify", name), Path(folder, "out"))
        Path(folder, "out").rename(target)
