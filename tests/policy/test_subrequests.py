import pytest

from streamspider.model import Failure, Fault, HttpResponse
from streamspider.policy import subrequests
from streamspider.policy.backoff import Pace
from streamspider.policy.subrequests import before_subrequest, lack_of, left_out


def answer(status, **headers):
    pairs = [(name.replace("_", "-"), value) for name, value in headers.items()]
    return HttpResponse(status, pairs, b"", 0.0, 0.0)


@pytest.mark.parametrize(
    ("url", "kind", "load", "reason"),
    [
        ("https://a.test/x.png", "images", (), "images are not loaded"),
        ("https://a.test/x.png", "images", ("images",), None),
        ("https://a.test/x.woff", "fonts", ("images",), "fonts are not loaded"),
        ("https://www.google-analytics.com/a.js", "script", (), "trackers are not loaded"),
        ("https://www.google-analytics.com/a.js", "script", ("trackers",), None),
        ("https://not-hotjar.com/a.js", "script", (), None),
    ],
)
def test_what_no_page_needs_is_loaded_only_on_request(url, kind, load, reason):
    assert left_out(url, kind, load, "a.test") == reason


def test_a_trackers_own_site_can_be_crawled():
    assert left_out("https://www.hotjar.com/app.js", "script", (), "hotjar.com") is None


def test_a_page_is_limited_in_requests_and_bytes():
    assert before_subrequest({}, 999, 128 * 2**20 - 1) is None
    assert "1,000 requests" in before_subrequest({}, 1000, 0).reason
    assert "128 MB" in before_subrequest({}, 0, 128 * 2**20).reason


@pytest.mark.parametrize(
    ("kind", "result", "expected"),
    [
        ("data", answer(302), None),
        ("data", answer(404), None),
        ("script", answer(404), ("HTTP 404", False, False)),
        ("data", answer(403), ("HTTP 403", False, False)),
        ("data", answer(502), ("HTTP 502", True, False)),
        ("data", answer(429, retry_after="7200"), ("HTTP 429", False, False)),
        ("data", Failure(Fault.TIMEOUT, "late", 0, 0), ("no response (timeout)", True, False)),
        ("data", Failure(Fault.TLS, "bad", 0, 0), ("no response (tls)", False, False)),
        ("data", Failure(Fault.OURS, "proxy", 0, 0), ("no response (ours)", True, True)),
    ],
)
def test_a_fault_says_whether_it_may_pass_and_whose_it_is(kind, result, expected):
    lack = lack_of(kind, result)
    assert (lack and (lack.reason, lack.may_pass, lack.ours)) == expected


def test_a_rate_limit_doubles_the_back_off_and_a_success_lets_it_fade():
    pace = Pace(patience=60, task_delay=1, delay=2)
    assert subrequests.slowing(answer(429, retry_after="9"), pace, 2) == (4, 9)
    assert subrequests.slowing(answer(200), pace, 2) == (1.6, 0)
    assert subrequests.slowing(answer(500), pace, 2) == (None, 0)


def test_the_browser_does_not_name_itself():
    browsers = {"user-agent": "Chrome", "sec-ch-ua": "x", "accept-language": "en", "cookie": "a=1"}
    tasks = {"Accept-Language": "de", "Cookie": "b=2"}
    assert subrequests.headers_to_send(browsers, tasks, cookies=True) == {
        "Accept-Language": "de",
        "Cookie": "b=2; a=1",
    }
    assert subrequests.headers_to_send(browsers, tasks, cookies=False) == tasks
