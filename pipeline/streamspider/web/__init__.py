"""The dashboard, its JSON API and the metrics."""
