"""What the front ends ask of a crawl: submit, retry, status, why."""
