"""What news adds to the dashboard."""
