"""The crawl's decisions, as pure functions that give their reason."""
