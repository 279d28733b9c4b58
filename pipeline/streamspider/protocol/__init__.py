"""The messages of `streamspider.proto`, for programs in any language."""
