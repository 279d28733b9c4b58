"""What a page says, read from its tree."""
