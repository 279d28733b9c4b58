from tests.support.webserver import Answer


def items_of(rig, task):
    return {item.fields["url"]: item.fields for item in rig.client.items(task.id)}


def test_each_page_gives_one_item_and_links_are_followed(rig, site):
    site.page("/", '<title>Home</title><nav><a href="/a">Menu</a></nav><main><h1>Hi</h1></main>')
    site.route("/a", lambda visit: Answer("Just text.", content_type="text/plain"))
    items = items_of(rig, rig.crawl(site.url("/"), spider="content"))
    assert {url: item["markdown"] for url, item in items.items()} == {
        site.url("/"): "# Hi",
        site.url("/a"): "Just text.",
    }
