"""Resolving host names, without a thread for each."""
