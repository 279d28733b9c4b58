"""Finding results, keeping one's place, logging in and outages, in real Chromium."""

import json
import re
import signal
from datetime import datetime
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

from streamspider.web import context, login
from tests.store.samples import article_record, record
from tests.support.commands import Shell
from tests.support.crawling import Rig
from tests.support.ports import free_port
from tests.support.sql_servers import fresh_store_url, outage
from tests.support.tls_proxy import tls_proxy
from tests.support.waiting import wait_for
from tests.web.serving import dashboard
from tests.web.test_pages import fill, follow, press, row

MANUAL = Path(__file__).parents[2] / "docs" / "dashboard.md"
TOKEN = "open-sesame"


def write(rig, *records):
    rig.client._backend.store.write(records)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def downloaded(page):
    with page.expect_download() as download:
        follow(page, "JSON Lines")
    return [json.loads(line) for line in Path(download.value.path()).read_text().splitlines()]


def test_a_download_that_is_refused_says_why(rig, page, monkeypatch):
    monkeypatch.setattr(context, "MOST_DOWNLOADS", 0)
    write(rig, record())
    with dashboard(rig) as web:
        page.goto(f"{web.url}#/results")
        follow(page, "CSV")
        expect(page.get_by_role("alert")).to_contain_text("downloads are under way")


def test_results_follow_the_crawl_and_keep_the_place(rig, web, page):
    entries, words = page.locator(".entry"), page.get_by_label("Words to look for")
    page.goto(f"{web.url}#/results?kind=items")
    expect(page.get_by_text("Nothing is stored yet")).to_be_visible()
    day = datetime(2025, 3, 5)
    write(rig, *(article_record(key, "site:daily@1", published=day) for key in range(120)))
    expect(entries).to_have_count(50)
    expect(entries.first.locator("small").first).to_have_text("5 Mar 2025")

    button(page, "Show more").press("Enter")
    expect(entries).to_have_count(100)
    expect(button(page, "Show more")).to_be_focused()
    link = entries.nth(70).get_by_role("link", name="Title 49")
    link.focus()
    height = link.bounding_box()["y"]
    link.press("Enter")
    expect(page.get_by_role("heading", level=1, name="Title 49")).to_be_focused()
    article = page.url
    for come_back in lambda: follow(page, "Back to results"), page.reload:
        come_back()
        expect(link).to_be_focused()
        assert link.bounding_box()["y"] == pytest.approx(height, abs=1)

    wide = {"empty": None} | {f"field {n}": "Über" for n in range(40)}
    write(rig, record(200, items=[wide]), record(201, error="HTTP 500"))
    expect(button(page, "There are newer results: show them")).to_be_visible()
    assert link.bounding_box()["y"] == pytest.approx(height, abs=1)
    press(page, "There are newer results: show them")
    expect(entries.first).to_contain_text("And 10 more fields")

    words.fill("über")
    words.press("Enter")
    expect(entries).to_have_count(1)
    expect(words).to_be_focused()
    assert [one["url"] for one in downloaded(page)] == ["http://a.test/200"]
    words.fill("")
    page.get_by_label("Show", exact=True).select_option("failed")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert [one["error"] for one in downloaded(page)] == ["HTTP 500"]
    fill(page, "Task or site", "daily")
    press(page, "Search")
    expect(page.get_by_role("alert")).to_contain_text("did you mean 'site:daily'?")
    expect(button(page, "CSV")).to_be_disabled()

    page.goto(f"{web.url}#/results/abc")
    expect(page.get_by_role("alert")).to_contain_text("There is no article")
    tab = page.context.new_page()
    tab.goto(article)
    follow(tab, "Back to results")
    expect(tab.locator(".entry")).to_have_count(50)


def test_the_keyboard_keeps_its_place_and_a_look_up_follows_the_crawl(rig, web, page, site):
    for name in "first", "second", "third", "fourth":
        rig.submit(site.page(f"/{name}", "ok"), id=name, queue="default")
    page.goto(f"{web.url}#/tasks")
    button(row(page, "fourth"), "Move up").press("Enter")
    expect(page.locator("tbody tr").nth(2)).to_have_attribute("data-key", "fourth")
    expect(button(row(page, "fourth"), "Move up")).to_be_focused()
    button(row(page, "second"), "Pause").press("Enter")
    expect(button(row(page, "second"), "Resume")).to_be_focused()
    button(row(page, "third"), "Cancel").press("Enter")
    expect(row(page, "third")).to_contain_text("cancelled")
    expect(row(page, "third")).to_be_focused()

    follow(page, "Domains")
    label = "A domain, or the address of a page"
    fill(page, label, site.url("/first"))
    button(page, "Look up").press("Enter")
    expect(page.locator("form table").first).to_be_visible()
    expect(button(page, "Look up")).to_be_focused()
    page.reload()
    expect(page.get_by_label(label)).to_have_value(site.url("/first"))
    expect(button(page, "Look up")).to_be_focused()
    rig.start()
    expect(page.locator("form")).to_contain_text("Status 200")
    follow(page, "Results")
    expect(page.locator('datalist [value="first"]')).to_be_attached()


def test_logging_in_and_out_behind_a_tls_proxy(rig, browser, tmp_path):
    write(rig, article_record(1))
    [documented] = re.findall(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    with dashboard(rig, token=TOKEN) as web:
        right = documented.replace("http://127.0.0.1:8700/", web.url)
        without_host = f"location /wrong/ {{ proxy_pass {web.url}; }}"
        with (
            tls_proxy(tmp_path, right + without_host) as url,
            browser.new_context(ignore_https_errors=True) as mine,
            browser.new_context(ignore_https_errors=True) as other,
        ):
            page, others_page = mine.new_page(), other.new_page()
            for tab in page, others_page:
                tab.goto(f"{url}#/results")
                fill(tab, "Token", TOKEN)
                press(tab, "Log in")
                expect(tab.locator(".entry")).to_have_count(1)
            assert [one["title"] for one in downloaded(page)] == ["Title 1"]
            [cookie], [others_cookie] = mine.cookies(), other.cookies()
            assert cookie["secure"] and cookie["httpOnly"]

            def status_with(cookie):
                sent = {cookie["name"]: cookie["value"]}
                with requests.Session() as session:
                    session.trust_env, session.verify = False, str(tmp_path / "ca.pem")
                    return session.get(f"{url}api/status", cookies=sent, timeout=60).status_code

            assert status_with(cookie) == 200
            press(page, "Log out")
            expect(page.get_by_label("Token")).to_be_visible()
            assert (status_with(cookie), status_with(others_cookie)) == (401, 200)
            page.reload()
            assert "Title 1" not in page.evaluate("JSON.stringify(sessionStorage)")
            refusal = page.evaluate(
                "fetch('wrong/api/login', {method: 'POST'}).then(r => r.text())"
            )
            assert "a proxy has changed the `Host` header" in refusal


def test_the_login_that_was_used_longest_ago_makes_room(rig, monkeypatch):
    monkeypatch.setattr(login, "MOST_LOGINS", 2)
    with dashboard(rig, token=TOKEN) as web:

        def log_in():
            cookies = web.post("/api/login", json={"token": TOKEN}).cookies.get_dict()
            web.cookies.clear()
            return cookies

        used, idle = log_in(), log_in()
        assert web.get("/api/rates", cookies=used).ok
        logins = used, idle, log_in()
        assert [web.get("/api/rates", cookies=one).ok for one in logins] == [True, False, True]


def test_an_open_page_rides_out_the_store_redis_and_its_own_server(page, tmp_path):
    entries, health, port = page.locator(".entry"), page.locator("#health"), free_port()
    with Rig(tmp_path, store=fresh_store_url("postgresql")) as rig, Shell(tmp_path) as shell:
        write(rig, article_record(1))
        server = shell.start("web", "--port", str(port), *rig.flags)
        wait_for(lambda: str(port) in server.stdout + server.stderr)
        page.goto(f"http://127.0.0.1:{port}/#/results")
        expect(entries).to_have_count(1)

        with outage(rig.store_url):
            expect(page.locator("main").get_by_role("alert")).to_contain_text("store")
            expect(button(page, "CSV")).to_be_disabled()
            expect(entries).to_have_count(1)
        write(rig, article_record(2))
        expect(entries).to_have_count(2)
        expect(page.get_by_role("alert")).to_have_count(0)

        rig.redis.kill()
        expect(page.locator("#banners")).to_contain_text("Redis at")
        fill(page, "Words to look for", "story 2 title")
        press(page, "Search")
        expect(entries).to_have_count(1)
        assert [one["title"] for one in downloaded(page)] == ["Title 2"]
        rig.redis.start()
        expect(health).to_have_text("No worker running")

        server.process.send_signal(signal.SIGSTOP)
        try:
            expect(health).to_have_text("Not connected")
            expect(page.locator("#banners")).to_contain_text("server does not answer")
        finally:
            server.process.send_signal(signal.SIGCONT)
        expect(health).to_have_text("No worker running")
        expect(page.get_by_role("alert")).to_have_count(0)
