"""The second fetcher, on requests, for those who need its sessions and adapters."""
