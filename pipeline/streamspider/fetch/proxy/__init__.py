"""Fetching through a pool of proxies."""
