"""The default fetcher, on libcurl."""
