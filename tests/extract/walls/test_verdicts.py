import gzip

import pytest

from streamspider.extract.walls import verdict_of
from streamspider.parse.html import parse_html, title_of
from tests.support.shared import shared

NOINDEX = '<meta name="robots" content="noindex">'
MENU = "<nav>" + "".join(f'<a href="/{n}">Section {n}</a>' for n in range(40)) + "</nav>"
TWO = "<p>We are sorry for the trouble that this causes.</p><p>Please try again a little later.</p>"
STORY = "".join(
    f"<p>Part {n}. Sites ask you to verify you are human more often than they ever did before.</p>"
    for n in range(6)
)
DATED = '<meta property="og:type" content="article"><time datetime="2024-03-05">5 March</time>'
PUBLISHED = '<meta property="article:published_time" content="2024-03-05">'
POSTING = '<script type=application/ld+json>{"@type":"BlogPosting","datePublished":"2024"}</script>'
WIDGET = '<div class="g-recaptcha"></div>'
STEPS = "<p>Do this.</p><ol><li>Open Settings.<li>Ask an owner to add you.</ol>"
OFFER = "<img src=a.jpg><p>A game for three.</p><span>£7.99</span><button>Buy</button>"
LOGIN = "<form><input name=user><input type=password><button>Go</button></form>"


def page(heading, body=TWO, head=""):
    return f"<title>{heading} | The Daily</title>{head}<h1>{heading}</h1>{body}"


def kind(html, links=0):
    document = parse_html(html if isinstance(html, bytes) else html.encode(), "text/html")
    verdict = verdict_of(document, title_of(document), links)
    return verdict and verdict.kind


WALLS = {
    "blocked": [
        page("Checking that you are not a robot", head=NOINDEX + DATED),
        page("Bitte bestätigen Sie, dass Sie kein Roboter sind"),
        page("Подтвердите, что вы не робот"),
        page("请完成安全验证"),
        page("429 Too Many Requests"),
        page("Bot Verification", "<p>Verifying that you are not a robot...</p>"),
        "<h1>Please wait while your request is being verified...</h1>",
        "<p>Please enable JavaScript and cookies to continue.</p>",
        "<body><script>window.KPSDK={}</script><script src=/a/ips.js></script>",
        page("Security check", f"<form>{WIDGET}</form>"),
        page("Just a moment...", "<script>window._cf_chl_opt={}</script>"),
        page("Access Denied", "You may not. <p>Reference #18.2d351ab8.1557333295.a4e16ab"),
        '<script src="https://ct.captcha-delivery.com/c.js"></script><p>Please enable JS',
        '<body><iframe src="/_Incapsula_Resource?CWUDNSAI=9"></iframe>',
        f"<title>Uthibitisho</title><p>Thibitisha.</p><form>{WIDGET}</form>",
        "<p>Our systems have detected unusual traffic from your computer network.</p>",
        f"{MENU}<main><p>Thibitisha.</p><form>{WIDGET}</form></main>",
        f"<header><h1>The Daily</h1><input name=find></header>{MENU}{TWO * 2}{WIDGET}",
        f"<article><p>Thibitisha.</p>{WIDGET}</article><footer><time>2024</time></footer>",
        "<form><img src=/captcha.php><input name=code><button>Tuma</button></form>",
        "<p>Type the characters you see in this image:</p><img src=/i.png><input name=answer>",
        "<p>Please complete the captcha to continue.</p>",
        "<form><div id=box data-sitekey=abc></div></form><script src=/api.js></script>",
    ],
    "consent": [
        page("Before you continue to The Daily", f"{STORY}<button>Accept all</button>"),
        page("Wir verwenden Cookies", f"{TWO}<button>Zustimmen</button>"),
    ],
    "login": [
        page("Sign in to continue", MENU + LOGIN),
        page("ログイン", LOGIN),
        page("Welcome back", LOGIN),
        page("Sign in", "<form><input type=email><button>Next</button></form>"),
    ],
    "error": [
        page("Page not found", MENU + TWO, DATED),
        page("Error 404: Page Not Found"),
        page("Oops! We can’t find that page."),
        page("Scheduled maintenance"),
        page("Scheduled maintenance", head=NOINDEX + PUBLISHED),
        page("503 Service Unavailable", head=PUBLISHED),
        "<article><h1>We'll be back soon!</h1><p>We expect to be back at <time>10:00</time>.</p>",
        page("Página no encontrada"),
        page("This page isn't available"),
        page("Not available in your region"),
        page("Sorry, we couldn't find what you were looking for"),
        page("Page not found", f"{TWO}<h2>You may like</h2>{OFFER * 3}"),
        page("抱歉，您访问的页面不存在"),
        f"<title>The Daily</title><header><h1>The Daily</h1></header><h1>404</h1>{TWO}",
    ],
    "empty": [
        '<title>A</title><a href="/">The Daily</a><div id="root"></div><script src=a.js></script>',
        "<noscript>Enable JavaScript</noscript><div id=app>Loading…</div><script>go()</script>",
        f"{MENU}<article><h1>Bridge to be mended</h1>{DATED}<div class=body></div></article>",
    ],
}
PAGES = [
    page("Are you a robot?", STORY, DATED),
    page("Are you a robot? Why captchas are getting harder", TWO, DATED),
    page("Access denied: how the town shuts out wheelchairs"),
    page("Captchas", "<p>Sites say “verify you are human” a lot.</p>", DATED),
    page("A short note", f"{TWO}<form><textarea></textarea>{WIDGET}</form>"),
    page("Contact", f"<form><input name=email>{WIDGET}</form>"),
    page("A short note", f"{TWO}<div><h1>Log in</h1>{LOGIN}</div>"),
    page("Hours", "<div class=cookie-banner><h1>We use cookies</h1><button>OK</button></div>Nine"),
    page("404 Not Found", "<p>The status of a missing page.</p><pre>HTTP/1.1 404</pre>"),
    page("Login", "<p>Call this to get a token.</p>"),
    page("Missing hiker not found"),
    page("Markers", "<p>A challenge sets <code>window._cf_chl_opt</code>.</p>"),
    page("Hours", "<p>Closed today.</p><div id=app></div><script src=a.js></script>"),
    page("Hours", '<p>Closed.</p><script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js">'),
    page("A film", "<article><video src=a.mp4></video></article>", DATED),
    page("Index", MENU),
    page("Scheduled maintenance", head=PUBLISHED),
    page("Down for maintenance", head=POSTING),
    page("Service unavailable", f"<time>5 March 2024</time>{TWO}"),
    f"<article><h1>Scheduled maintenance</h1><p>Posted <time>5 March</time> by Ann</p>{TWO}",
    f"<main><h1>We'll be back soon</h1><div class=post-date>5 March 2024</div>{TWO}</main>",
    f"{MENU}{TWO}<footer><form><input type=email>{WIDGET}</form></footer>",
    f"{MENU}{TWO}<form><input name=email><img src=/captcha.php><input name=code></form>",
    f"{TWO}<form><input name=code>{WIDGET}</form>",
    page("Access denied", STEPS),
    page("Too many requests", STEPS),
    page("404 Not Found", f"{TWO}<h2>Causes</h2>{TWO}<h2>Remedies</h2>{TWO}"),
    page("Sign in to your account", STEPS + f"<footer>{LOGIN}</footer>"),
    page("Anmeldung", f"{TWO}<form><input name=name><input type=email></form>"),
    page("Module not found"),
    page("Body not found", TWO, DATED),
    page("Browser check", "<p>We support the last two versions of Firefox.</p>"),
    page("Forbidden", OFFER),
    page("Are You Human?", OFFER),
    page("Mug", "<div>4,00 €</div><div id=app></div><script src=a.js></script>"),
    page("Your privacy", f"<header><button>Menu</button></header>{STORY}"),
    page("Consent", f"{STORY}<button>Share</button>", DATED),
    page("Heute", "<main><p>Unser Laden ist geschlossen.</p></main><script src=a.js></script>"),
    "<h1>Hello</h1>",
    "",
]


@pytest.mark.parametrize(("expected", "html"), [(k, one) for k in WALLS for one in WALLS[k]])
def test_walls_and_stubs(expected, html):
    assert kind(html.encode("utf-8-sig")) == expected


def test_a_captcha_inside_the_menus_is_found_however_many_links_they_have():
    assert kind(f"{MENU}<p>Thibitisha.</p>{WIDGET}", links=40) == "blocked"


@pytest.mark.parametrize("html", PAGES)
def test_pages_that_only_resemble_one(html):
    assert kind(html.encode("utf-8-sig")) is None


@pytest.mark.parametrize(
    "name", ["articles", "articles-zh", "news-en", "news-world", "news-zh", "pages-mixed"]
)
def test_no_labelled_page_is_taken_for_one(name):
    files = list(shared(f"conformance/{name}/html").glob("*.gz"))
    assert files
    assert [one.name for one in files if kind(gzip.decompress(one.read_bytes()))] == []
