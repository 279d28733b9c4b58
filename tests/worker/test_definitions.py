from streamspider.worker.definitions import DefinitionCache
from tests.support.waiting import wait_for


def rules(name, max_pages):
    return f"name: {name}\nstart: http://{name}.test/\nmax_pages: {max_pages}\n"


def test_edits_reach_sites_in_use_and_at_rest_and_a_removed_site_keeps_its_last_rules(rig):
    names = "busy", "resting", "removed"
    sites = DefinitionCache(rig.client._backend.frontier)
    for name in names:
        rig.client.add_site(rules(name, 1))
        assert sites.get(f"site:{name}") == rules(name, 1)
    rig.client.remove_site("removed")
    for max_pages in 2, 3:
        rig.client.add_site(rules("resting", max_pages))
        rig.client.add_site(edited := rules("busy", max_pages))
        wait_for(lambda edited=edited: sites.get("site:busy") == edited)
    assert sites.get("site:resting") == rules("resting", 3)
    assert sites.get("site:removed") == rules("removed", 1)
    assert sites.get("site:unknown") is None
