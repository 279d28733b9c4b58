from pathlib import Path

from tests.support.newsroom import Newsroom
from tests.support.tasks import command
from tests.support.waiting import wait_for


def test_a_site_is_added_changed_shown_and_removed(rig, cli, site):
    room, file = Newsroom(site), Path("daily.yaml")
    titles = room.publish(3)
    file.write_text(room.rules())
    rig.start()
    assert cli("site", "add", file).out == "daily\n"
    assert "Version 1" in cli("site", "add", file).err
    cli("task", "wait", "site:daily")
    assert {row["url"]: row["title"] for row in cli("export", "--items").rows} == titles

    file.write_text(room.rules(more="evry: 2h\n"))
    assert "daily.yaml line 8: " in cli("site", "add", file, status=2).err
    assert cli("site", "show", "daily").out == room.rules()
    file.write_text(room.rules(more="depth: 3\n"))
    assert "Version 2" in cli("site", "add", file).err
    assert cli("site", "show", "daily", "--version", 1).out == room.rules()
    (listed,) = cli("site", "list", "--json").json["sites"]
    assert (listed["name"], listed["version"], listed["every"]) == ("daily", 2, "1h")
    assert "daily" in cli("site", "list").out and "daily" in cli("status").out

    old = room.publish(2, archived=True)
    archive = cli("site", "archive", "daily").out.strip()
    cli("task", "wait", archive)
    assert {row["url"] for row in cli("export", "--items", "--task", archive).rows} == set(old)

    cli("site", "remove", "daily")
    assert "there is no site" in cli("site", "remove", "daily", status=2).err
    assert cli("site", "list", "--json").json == {"sites": []}
    assert len(cli("export", "--items").rows) == 5
    wait_for(lambda: not rig.redis.cli("KEYS", "*site:daily*"))


def test_suggested_rules_can_be_tried_without_saving_anything(site):
    url, title = next(iter(Newsroom(site).publish(8).items()))
    draft = command("site", "suggest", site.url(), "--delay", 0)
    assert draft.status == 0, draft.err
    Path("draft.yaml").write_text(draft.out.replace("delay: 1", "delay: 0"))
    assert f"title (rule): {title}\n" in command("site", "test", "draft.yaml", url).out
    listing = command("site", "test", "draft.yaml", site.url("/list/1.html"), "--json").json
    assert {link["url"]: link["queue"] for link in listing["links"]}[url] == "high"
    assert [path.name for path in Path().iterdir()] == ["draft.yaml"]


def test_replacing_another_sites_rules_is_told_and_an_archive_is_listed(cli, tmp_path):
    file = tmp_path / "site.yaml"
    for section in "world", "sport":
        file.write_text(f"start: http://127.0.0.1:9/{section}/")
        said = cli("site", "add", file).err
    assert "replaces rules that started at http://127.0.0.1:9/world/" in said
    assert "/world/" in cli("site", "show", "127.0.0.1", "--version", 1).out
    archive = cli("site", "archive", "127.0.0.1").out.strip()
    cli("task", "pause", "site:127.0.0.1")
    for words in ["site", "list"], ["status"]:
        assert "its archive is paused, with 0 items stored" in (shown := cli(*words).out)
        assert archive in shown
