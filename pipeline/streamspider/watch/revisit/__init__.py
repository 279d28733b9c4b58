"""`--revisit adaptive`: which pages a look leaves for a later one. `pace.py` decides."""
