"""The job on a mini-cluster on this machine."""
