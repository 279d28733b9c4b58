"""The plug-in behind `--spider content`."""
