"""Writes stored pages, items and changes to files."""
