import pytest

from streamspider.policy import scope


@pytest.mark.parametrize(
    ("kind", "seed", "url", "inside"),
    [
        ("site", "https://www.a.com/", "http://a.com/x", True),
        ("site", "https://www.a.com/", "https://item.a.com:8443/", True),
        ("site", "https://blog.a.com/", "https://www.a.com/", False),
        ("site", "https://blog.a.com/", "https://img.blog.a.com/", True),
        ("site", "https://a.com/", "https://nota.com/", False),
        ("site", "https://www.com/", "https://a.com/", False),
        ("site", "http://127.0.0.1/", "http://128.0.0.1/", False),
        ("domain", "https://blog.a.co.uk/", "https://shop.a.co.uk/", True),
        ("domain", "https://a.blogspot.com/", "https://b.blogspot.com/", False),
        ("prefix", "https://a.com/docs/index.html", "https://a.com/docs/x/y?z=/", True),
        ("prefix", "https://a.com/docs", "https://a.com/docs?page=2", True),
        ("prefix", "https://a.com/docs", "https://a.com/docs-old/", False),
        ("prefix", "https://a.com/docs/", "https://a.com/", False),
    ],
)
def test_scope(kind, seed, url, inside):
    assert bool(set(scope.seed_marks(seed, kind)) & set(scope.marks_of(url, kind))) == inside


def test_a_seeds_redirect_brings_in_that_host_without_its_subdomains():
    marks = set(scope.redirect_marks("https://b.com/x", "site"))
    assert marks & set(scope.marks_of("https://b.com/y", "site"))
    assert not marks & set(scope.marks_of("https://shop.b.com/", "site"))
