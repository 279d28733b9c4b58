"""Settings, each declared once, and the values that users write in them."""
