"""Notes what the pages that a look has left may hide: an item or a link may have moved there."""

from __future__ import annotations

from sqlalchemy import exists, select

from streamspider.store.watches.look import Look
from streamspider.store.watches.state import PageState
from streamspider.store.watches.tables import known_pages, sightings
from streamspider.watch.store.pages import reached


def note_left(look: Look) -> bool:
    known, progress = known_pages.c, look.progress
    if progress.is_adaptive:
        left = reached(look, PageState.READ), known.is_left
        kinds = look.rows(select(known.stage, known.has_led).where(*left).distinct())
        its = sightings.c.watch == look.name, sightings.c.page_key == known.page_key
        has_several = exists().where(*its, sightings.c.position > 0)
        lists = look.rows(select(known.stage).where(*left, has_several).distinct())
        progress.left_stages = {one.stage: False for one in kinds}
        progress.left_stages |= {one.stage: True for one in lists}
        progress.left_links = any(one.has_led for one in kinds)
    return False
