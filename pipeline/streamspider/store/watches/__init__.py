"""The tables of watches, and all reading and writing of them."""
