"""The crawl's results as streams in the user's own job."""
