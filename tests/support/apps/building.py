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
from tests.support.browser import need_browser

_SOURCES = Path(__file__).with_name("sources")
_CACHE = cache_folder() / "test-apps"  # the user's own: tests point XDG_CACHE_HOME elsewhere
_DOCSIFY = ("dist/docsify.min.js", "dist/themes/core.min.css")
_STEPS = (
    "npm ci --ignore-scripts --no-audit --no-fund",
    "node_modules/.bin/esbuild shop.jsx basket.jsx recipes.js feed.jsx --outdir=out"
    " --bundle --splitting"
    " --format=esm --minify --jsx=automatic --define:__VUE_OPTIONS_API__=true"
    " --define:__VUE_PROD_DEVTOOLS__=false --define:__VUE_PROD_HYDRATION_MISMATCH_DETAILS__=false",
)


@functools.cache
def assets():
    """File name to content."""
    need_browser()
    sources = b"".join(path.read_bytes() for path in sorted(_SOURCES.iterdir()) if path.is_file())
    built = _CACHE / hashlib.sha256(sources + repr((_STEPS, _DOCSIFY)).encode()).hexdigest()[:16]
    _CACHE.mkdir(parents=True, exist_ok=True)
    with locked(_CACHE / "lock"):
        if not built.exists():
            _build(built)
    return {path.name: path.read_bytes() for path in built.iterdir()}


def _build(target):
    if not shutil.which("npm"):
        stop = pytest.fail if os.environ.get("STREAMSPIDER_TEST_ALL") else pytest.skip
        stop("npm is not on PATH")
    with tempfile.TemporaryDirectory(dir=_CACHE) as folder:
        shutil.copytree(_SOURCES, folder, dirs_exist_ok=True)
        for step in _STEPS:
            done = subprocess.run(step.split(), cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, f"{step}:\n{done.stderr}"
        for name in _DOCSIFY:
            shutil.copy(Path(folder, "node_modules/docsify", name), Path(folder, "out"))
        Path(folder, "out").rename(target)
