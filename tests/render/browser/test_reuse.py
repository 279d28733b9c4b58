from tests.render.browser.drawing import PROSE, page, texts


def renderers(artist):
    connection = artist.browser._running[-1].browser.connection
    found = artist.run(connection.ask("", "SystemInfo.getProcessInfo"))["processInfo"]
    return {one["id"] for one in found if one["type"] == "renderer"}


def test_a_page_of_another_site_needs_no_new_process_and_learns_nothing_of_the_last(artist):
    html = page("show([name, document.referrer, localStorage.a]); name = localStorage.a = 1", PROSE)
    artist.draw(html, url="http://a.test/")
    before = renderers(artist)
    for url in "http://b.test/", "https://c.test/":
        assert texts(artist.draw(html, url=url)) == [",,"]
        assert set() < renderers(artist) <= before
