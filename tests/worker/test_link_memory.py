from dataclasses import replace

from streamspider.frontier import Lease
from streamspider.worker import link_memory
from streamspider.worker.link_memory import LinkMemory

LEASE = Lease("token", "t", 1, 1, 1, "a.test", 0.0, 0.0, False, False, "", 0, [])
URLS = [f"http://a.test/{number}" for number in range(100)]


def remembering(urls):
    memory = LinkMemory().for_lease(LEASE)
    memory.remember(urls)
    return memory


def test_only_the_links_that_were_remembered_are_held_back():
    assert remembering(URLS[:3]).fresh(URLS) == URLS[3:]


def test_one_task_does_not_hold_back_the_links_of_another():
    remembering(URLS)
    assert LinkMemory().for_lease(LEASE).fresh(URLS) == URLS


def test_links_are_offered_again_after_a_restart_of_redis_or_a_wider_scope():
    for later in replace(LEASE, restarted_at=2), replace(LEASE, scope_version=2):
        assert remembering(URLS).for_lease(later).fresh(URLS) == URLS


def test_a_full_memory_forgets_old_links_and_holds_back_no_new_one(monkeypatch):
    link_memory._table()  # at its full size, for the other tests
    monkeypatch.setattr(link_memory, "_SLOTS", 2)
    assert remembering(URLS[:50]).fresh(URLS) == URLS[:48] + URLS[50:]
