"""State per domain: lists, leases, due times and origins."""
