"""Articles as a stream in the user's own job."""
