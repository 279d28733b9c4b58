"""Writes stored pages and items to files."""
