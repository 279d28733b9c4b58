import pytest
import turbohtml

from streamspider.extract.page import content_of_file, content_of_html

GERMAN = "Die Regierung hat am Montag beschlossen, dass die Schulen im Winter geöffnet bleiben."
CHINESE = "国务院今天发布了关于进一步促进经济发展的若干意见，各地将认真贯彻落实。"


def content(html):
    return content_of_html(turbohtml.parse(html), "http://a.test/shop/")


def test_data_holds_json_ld_microdata_and_opengraph():
    found = content("""
        <script type="application/ld+json">[{"@type": "Shop",}]</script>
        <meta property="og:image" content="a.png"><meta property="og:image" content="b.png">
        <meta property="product:price:amount" content="9.50"><meta name="viewport" content="x">
        <div itemscope itemtype="https://schema.org/Product" itemref="brand">
          <h1 itemprop="name">Green\n tea</h1><img itemprop="image" src="tea.png">
          <p itemprop="offers" itemscope><span itemprop="price" content="9.50">9,50</span></p>
        </div><p id="brand"><b itemprop="brand">Leaf</b></p>""")
    assert (found.title, found.warning) == ("Green tea", None)
    assert found.data == {
        "json_ld": [{"@type": "Shop"}],
        "microdata": [
            {
                "@type": "https://schema.org/Product",
                "name": "Green tea",
                "image": "http://a.test/shop/tea.png",
                "offers": {"price": "9.50"},
                "brand": "Leaf",
            }
        ],
        "opengraph": {"og:image": ["a.png", "b.png"], "product:price:amount": "9.50"},
    }


@pytest.mark.parametrize(
    "html",
    [
        "<div itemscope>" + "<div itemprop=a>" * 400 + "word " * 20_000,
        "<div itemscope>" + "<div itemscope itemprop='a b c d e f'>" * 400,
    ],
    ids=["text", "items"],
)
def test_microdata_that_repeats_itself_is_cut_with_a_warning(html):
    found = content(html)
    assert "microdata is left out" in found.warning
    assert len(str(found.data)) < 3_000_000


@pytest.mark.parametrize(
    ("html", "language"),
    [
        ("<html lang=pt-BR><p>Oi", "pt"),
        (f"<p>{GERMAN}", "de"),
        (f"<html lang=en><p>{CHINESE}", "zh"),
        ("<p>12", None),
    ],
)
def test_the_language_is_declared_or_guessed(html, language):
    assert content(html).language == language


@pytest.mark.parametrize(
    ("name", "content_type", "body", "title", "markdown"),
    [
        ("a", "text/plain", b"# a\r\n  b\n", None, "```\n# a\n  b\n```"),
        ("a", "text/markdown", b"# Use\n*b*", "Use", "# Use\n*b*"),
        (
            "a.md",
            "application/octet-stream",
            b"---\ntitle: 'T'\n---\n",
            "T",
            "---\ntitle: 'T'\n---",
        ),
    ],
)
def test_text_files_are_content(name, content_type, body, title, markdown):
    found = content_of_file(body, content_type, f"http://a.test/{name}")
    assert (found.title, found.markdown) == (title, markdown)


@pytest.mark.parametrize(
    ("content_type", "body"), [("text/css", b"a{}"), ("text/plain", b"PK\0\0")]
)
def test_other_files_are_not(content_type, body):
    assert content_of_file(body, content_type, "http://a.test/a") is None


@pytest.mark.parametrize(
    "scripts",
    [
        ['{"a": 1}'] * 200,
        ['{"a": "' + "x" * 4_000_000 + '"}'],
        ['{"a": "' + "x" * 500_000 + '",}'],
        ['{"a": ' * 150 + "1" + "}" * 150],
    ],
    ids=["many", "large", "large and broken", "deep"],
)
def test_json_ld_that_is_left_out_gives_a_warning(scripts):
    def page(*texts):
        return content("".join(f"<script type=application/ld+json>{one}</script>" for one in texts))

    found = page('{"@type": "Shop"}', *scripts)
    assert found.data["json_ld"][0] == {"@type": "Shop"}
    assert found.warning.startswith("some JSON-LD is left out")
    assert page('{"@type": "Shop",}', "", "{}", "[]", "null").warning is None
