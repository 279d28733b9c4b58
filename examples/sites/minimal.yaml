# Articles, feeds and sitemaps are found automatically, every 15 minutes.
start: https://news.example.com/
