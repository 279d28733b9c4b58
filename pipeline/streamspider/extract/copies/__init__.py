"""What a page is known by, so that its copies are recognised."""

from streamspider.extract.copies.likeness import canonical_of, digest, is_near, likeness_of

__all__ = ["canonical_of", "digest", "is_near", "likeness_of"]
