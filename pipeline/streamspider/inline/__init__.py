"""`streamspider.crawl`: a crawl as a loop in the user's own program."""
