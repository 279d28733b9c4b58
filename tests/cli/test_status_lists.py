from tests.support.waiting import wait_for


def test_status_says_what_it_leaves_out(rig, cli, new_site):
    sites = [new_site() for _ in range(4)]
    for site in sites:
        rig.submit(site.page("/", "fine"), delay=100)
        rig.client.cancel(rig.submit(site.url()))
    rig.start()
    wait_for(lambda: all(site.visits for site in sites))
    out = cli("status", "--unfinished", 1, "--finished", 2, "--domains", 3).out
    for words in "3 more unfinished", "2 more finished", "1 more with work":
        assert f"And {words}: raise" in out
    assert "to see them" not in cli("status").out
