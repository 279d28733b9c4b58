import os
import pty
import subprocess
from pathlib import Path

from tests.support.commands import PROGRAM
from tests.support.tasks import command


def shell(page, code, *more):
    return command("shell", page, "-c", code, "--delay", 0, *more)


def test_code_gets_the_response_and_can_fetch_more(site):
    site.page("/tea", "<h1>Green\x1b[2J</h1>")
    home = site.page("/", "<h1>Shop</h1><a href=tea>", headers={"Set-Cookie": "cart=1"})
    done = shell(
        home, "response.css('h1').texts; fetch(response.css('a')); response.css('h1').text"
    )
    assert (done.status, done.out) == (0, "['Shop']\nGreen\\x1b[2J\n")
    assert site.paths() == ["/robots.txt", "/", "/tea"]
    assert site.visits[-1].headers["Cookie"] == "cart=1"


def test_an_error_status_is_shown_and_robots_txt_is_obeyed(site):
    site.page("/robots.txt", "User-agent: *\nDisallow: /private", content_type="text/plain")
    done = shell(site.page("/gone", "Sorry", 404), "response.status, response.error, response.text")
    assert (done.status, done.out, "404" in done.err) == (0, "(404, 'HTTP 404', 'Sorry')\n", True)
    refused = shell(site.url("/private"), "1")
    assert (refused.status, "robots.txt" in refused.err, site.count("/private")) == (1, True, 0)


def test_a_spider_lends_its_session_for_its_own_site(new_site):
    site, cdn = new_site(), new_site()
    Path("member.py").write_text("""
import requests, streamspider
spider = streamspider.Spider("member")
@spider.session
def log_in():
    session = requests.Session()
    session.headers["X-Token"] = "ann"
    return session
@spider.stage
def page(response): ...
""")
    assert shell(site.page("/", "text"), "response.text", "--spider", "member.py").out == "text\n"
    assert site.visits[-1].headers["X-Token"] == "ann"
    shell(site.url(), f"fetch({cdn.page('/', '')!r})", "--spider", "member.py", "--allow-private")
    assert [visit.headers["X-Token"] for visit in cdn.visits] == [None, None]


def test_a_mistake_in_the_code_ends_the_run():
    Path("a.html").write_text("<a href=b>")
    done = shell("a.html", "response.urljoin('b')\n1 / 0\n2", "--url", "https://shop.test/")
    assert (done.status, done.out) == (1, "https://shop.test/b\n")
    assert done.err.splitlines()[1:] == [
        '  File "<input>", line 2, in <module>',
        "ZeroDivisionError: division by zero",
    ]
    assert "SyntaxError" in shell("a.html", "1 +").err


def test_code_may_be_piped_in_as_an_editor_saves_it():
    Path("a.html").write_text("<p>é<p>b", "utf-8")
    code = "for p in response.css('p'):\r\n    print(len(p.text))\r\nresponse.css('p').text == 'é'"
    done = subprocess.run(
        [PROGRAM, "shell", "a.html"], input=code.encode("utf-8-sig"), capture_output=True
    )
    assert (done.returncode, done.stdout) == (0, b"1\n1\nTrue\n")


def test_a_terminal_gets_a_prompt_that_outlives_a_mistake():
    Path("a.html").write_text("<h1>Green</h1>")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"1 / 0\nresponse.css('h1::text').get()\nexit()\n")
    done = subprocess.run([PROGRAM, "shell", "a.html"], stdin=terminal, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, b">>> 'Green'" in done.stdout) == (0, True)
    assert b"response is <Response 200>" in done.stderr
