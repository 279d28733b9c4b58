"""Finds, starts and drives Chromium, over its DevTools protocol (CDP)."""

from streamspider.render.browser.check import check_browser
from streamspider.render.browser.finding import find_browser
from streamspider.render.browser.pool import open_browser

__all__ = ["check_browser", "find_browser", "open_browser"]
