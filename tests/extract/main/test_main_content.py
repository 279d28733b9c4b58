from streamspider.extract.main import main_content
from streamspider.parse.html import parse_html


def test_the_document_is_left_as_it_is():
    page = b"<nav><a href=/>Home</a></nav><main><h1>Title</h1><p>See <a href=b>this</a>.</main>"
    document = parse_html(page, "text/html")
    before = document.html
    content = main_content(document, "http://a.test/a", story=False)
    assert content.text == "Title\nSee this."
    assert content.root.select_one("a").attr("href") == "http://a.test/b"
    assert document.html == before
