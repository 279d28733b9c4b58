"""`--render auto`: which pages need drawing, and what is learnt from those that were drawn."""

from typing import Literal

# What a spider is after: the page itself and its links, its text, or a user's own items.
Aim = Literal["page", "text", "items"]

# Among a task's counts: pages that might have needed drawing, and were not drawn.
LEFT_PLAIN = "left_plain"
