import pytest

from tests.support.members import Members
from tests.support.shared import ROOT
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

EXAMPLE = ROOT / "examples/login_spider.py"
ORDERS = """
from login_spider import check_login, log_in
from streamspider import Spider
spider = Spider("orders")
spider.session(log_in)

@spider.start
def start(seed):
    yield spider.request(seed.url, form={"tea": 1})

@spider.stage
def receipt(response):
    check_login(response)
    yield {"said": response.text}
"""
PATIENT = """
from streamspider import Retry, Spider
spider = Spider("patient")

@spider.start
def start(seed):
    yield spider.request(seed.url, form={"tea": 1} if "order" in seed.url else None)

@spider.stage
def page(response):
    if "busy" in response.text:
        raise Retry("busy")
    yield {"said": response.text}
"""


@pytest.fixture
def shop(site, monkeypatch):
    monkeypatch.setenv("SHOP_URL", site.url())
    monkeypatch.setenv("SHOP_USER", "ann")
    monkeypatch.setenv("SHOP_PASSWORD", "secret")
    return lambda **options: Members(site, **options)


@pytest.fixture
def patient(rig, tmp_path):
    (tmp_path / "patient.py").write_text(PATIENT)
    return rig.start(files=[tmp_path / "patient.py"])


def names(rig, task):
    return sorted(item.fields["name"] for item in rig.client.items(task.id))


def said(rig, task):
    return sorted(item.fields["said"] for item in rig.client.items(task.id))


def assert_counts_match_rows(rig, task):
    pages = list(rig.client.pages(task.id))
    failed = sum(bool(page.error) for page in pages)
    assert (task.fetched, task.failed) == (len(pages) - failed, failed)
    assert task.items == len(list(rig.client.items(task.id)))


def redirect(path, status=302):
    return Answer("", status, {"Location": path})


def test_each_task_logs_in(rig, shop):
    members = shop(products=2)
    rig.start(files=[EXAMPLE])
    for logins in 1, 2, 3:
        assert names(rig, rig.crawl(members.url, spider="members")) == members.names
        assert members.logins == logins
        members.expire()


@pytest.mark.parametrize("refusal", ["next", "plain", "inline", 401, 403])
def test_sessions_that_expire_lose_no_product(rig, shop, refusal):
    members = shop(refusal=refusal, lasts=5)
    task = rig.start(files=[EXAMPLE]).crawl(members.url, spider="members")
    assert (names(rig, task), task.failed) == (members.names, 0)
    assert members.logins == 3  # for 13 pages
    assert_counts_match_rows(rig, task)


@pytest.mark.parametrize("refusal", ["next", "plain"])
def test_workers_with_a_session_each_lose_no_product(rig, shop, refusal):
    members = shop(products=20, refusal=refusal, lasts=4)
    task = rig.start(files=[EXAMPLE], workers=2).crawl(members.url, spider="members", delay=0.01)
    assert (names(rig, task), task.failed) == (members.names, 0)
    assert_counts_match_rows(rig, task)


def test_a_wrong_password_pauses_the_task_and_nothing_is_lost(rig, shop):
    members = shop()
    members.password = "another"
    task = rig.start(files=[EXAMPLE]).submit(members.url, spider="members")
    note = wait_for(lambda: rig.client.task(task).note)
    assert note.startswith("3 logins in a row gave no page (logged out: the shop asks for a login)")
    assert (rig.client.task(task).state, members.logins) == ("paused", 3)
    members.password = "secret"
    rig.client.resume(task)
    assert names(rig, rig.wait(task)) == members.names


def test_a_page_that_no_login_opens_fails_alone_and_can_be_retried(rig, site, shop):
    members = shop(products=4)
    site.route("/p/1", lambda visit: Answer('<form id="login">'))
    task = rig.start(files=[EXAMPLE]).crawl(members.url, spider="members")
    assert (task.state, task.failed, task.items) == ("completed", 1, 3)
    assert "though the spider logged in again" in rig.pages(task)[site.url("/p/1")].error
    members.private("/p/1", "<h1>Tea 1</h1>")
    assert names(rig, rig.wait(rig.client.retry(task.id))) == ["Tea 1"]


@pytest.mark.parametrize(("first_answer", "posts"), [("/login", 2), ("/receipt", 1)])
def test_a_form_is_sent_again_only_if_it_led_straight_to_the_login(
    rig, site, shop, tmp_path, first_answer, posts
):
    members = shop()
    members.private("/receipt", "thanks")

    def take_order(visit):
        if site.count("/order") > 1:
            return redirect("/receipt")
        members.expire()
        return redirect(first_answer)

    order = site.route("/order", take_order)
    (tmp_path / "login_spider.py").write_text(EXAMPLE.read_text("utf-8"), "utf-8")
    (tmp_path / "orders.py").write_text(ORDERS)
    task = rig.start(files=[tmp_path / "orders.py"]).crawl(order, spider="orders")
    assert (said(rig, task), site.count("/order")) == (["thanks"], posts)
    assert_counts_match_rows(rig, task)


def test_logged_out_without_a_session_says_what_is_missing(rig, site, tmp_path):
    (tmp_path / "patient.py").write_text(PATIENT.replace("Retry", "LoggedOut"))
    task = rig.start(files=[tmp_path / "patient.py"]).crawl(
        site.page("/", "busy"), spider="patient"
    )
    assert "needs @spider.session" in rig.pages(task)[site.url()].error


def test_a_retry_asks_again_for_each_page_that_led_to_the_same_waiting_room(patient, site):
    site.page("/wait", "busy")
    site.route("/lobby", lambda visit: redirect("/wait", 301))

    def page(visit):
        return redirect("/lobby") if site.count(visit.path) == 1 else Answer(visit.path)

    paths = [f"/{number}" for number in range(4)]
    task = patient.crawl(*(site.route(path, page) for path in paths), spider="patient")
    assert (said(patient, task), task.failed) == (paths, 0)
    assert_counts_match_rows(patient, task)


def test_retries_end_and_the_failure_is_that_of_the_page_asked_for(patient, site):
    site.page("/wait", "busy")
    url = site.route("/tea", lambda visit: redirect("/wait"))
    task = patient.crawl(url, spider="patient", retries=2)
    assert (site.count("/tea"), site.count("/wait"), task.fetched, task.failed) == (3, 3, 0, 1)
    [page] = patient.client.pages(task.id)
    assert (page.url, page.attempts, page.error) == (url, 3, "the spider asked for a retry: busy")
    site.page("/tea", "green")
    assert said(patient, patient.wait(patient.client.retry(task.id))) == ["green"]


def test_a_retry_never_sends_an_accepted_form_again(patient, site):
    order = site.route("/order", lambda visit: redirect("/receipt", 303))
    site.route("/wait", lambda visit: Answer("busy"))
    answers = iter([Answer("busy"), redirect("/wait"), Answer("thanks")])
    site.route("/receipt", lambda visit: next(answers))
    task = patient.crawl(order, spider="patient")
    assert (said(patient, task), site.count("/order")) == (["thanks"], 1)
    assert_counts_match_rows(patient, task)


def test_a_page_that_several_redirects_lead_to_is_still_fetched_once(patient, site):
    seeds = [site.route(f"/{number}", lambda visit: redirect("/tea")) for number in range(5)]
    task = patient.crawl(*seeds, site.page("/tea", "green"), spider="patient")
    assert (said(patient, task), site.count("/tea")) == (["green"], 1)
    assert_counts_match_rows(patient, task)


def test_each_request_that_leads_to_a_page_on_which_the_stage_fails_is_a_failure(
    rig, site, tmp_path
):
    (tmp_path / "patient.py").write_text(PATIENT.replace("raise Retry", "raise ValueError"))
    site.page("/wait", "busy")
    paths = [f"/{number}" for number in range(3)]
    seeds = [site.route(path, lambda visit: redirect("/wait")) for path in paths]
    task = rig.start(files=[tmp_path / "patient.py"]).crawl(*seeds, spider="patient")
    assert task.failed == 3
    assert_counts_match_rows(rig, task)
    for path in paths:
        site.page(path, path)
    assert said(rig, rig.wait(rig.client.retry(task.id))) == paths


@pytest.mark.parametrize("no_cookies", [False, True])
def test_an_expired_cookie_does_not_keep_the_spider_logged_out(rig, site, tmp_path, no_cookies):
    def page(visit):
        if visit.headers["Cookie"]:
            return Answer("busy")
        return Answer(visit.path, headers={"Set-Cookie": "visit=expired"})

    session = "import requests\nspider.session(lambda: requests.Session())\n"
    (tmp_path / "patient.py").write_text(PATIENT.replace("Retry", "LoggedOut") + session)
    rig.start(files=[tmp_path / "patient.py"])
    task = rig.crawl(
        site.route("/1", page), site.route("/2", page), spider="patient", no_cookies=no_cookies
    )
    assert said(rig, task) == ["/1", "/2"]
