"""The SQL by which a look is compared with its watch. `closing.py` has the order of the work."""
