"""What a page is known by, so that its copies are recognised."""

from streamspider.extract.copies.likeness import canonical_of, digest, is_near, likeness_of
from streamspider.extract.copies.own import videos_of

__all__ = ["canonical_of", "digest", "is_near", "likeness_of", "videos_of"]
