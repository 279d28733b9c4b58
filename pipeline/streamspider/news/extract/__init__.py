"""Articles, dates, feeds and sitemaps."""
