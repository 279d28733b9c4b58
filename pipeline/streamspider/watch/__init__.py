"""Watches: each run of a task as one more look at the same thing."""
