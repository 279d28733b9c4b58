"""What the news spider follows and keeps."""
