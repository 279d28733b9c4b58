"""The built-in spider `news`, with its site rules, tables and commands."""
