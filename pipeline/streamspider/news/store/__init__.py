"""Articles in the SQL store."""
