"""Articles and memos in the SQL store."""
