"""The choices of `--fetcher`.

Each names a class that is made with the worker's options and the path of the CA file, and keeps
the promises of `fetch.protocol.Fetcher`. It is imported only when it is chosen.
"""

FETCHERS = {
    "curl": "streamspider.fetch.curl.fetcher:CurlFetcher",
    "requests": "streamspider.fetch.requests.fetcher:RequestsFetcher",
}
