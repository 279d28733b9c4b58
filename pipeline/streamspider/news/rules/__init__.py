"""Site rules: what an editor writes to have a news site followed."""
