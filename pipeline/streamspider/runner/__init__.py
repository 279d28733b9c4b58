"""Runs the local job for a front end: `crawl`, `run` or `streamspider.crawl`."""
