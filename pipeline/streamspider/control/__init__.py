"""What the front ends ask of a crawl: submit, retry, site rules, status, why."""
