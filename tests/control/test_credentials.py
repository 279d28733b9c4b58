"""A task's secrets stay out of the store, and a retry never silently goes without them."""

import json

import pytest

from streamspider import InputError
from streamspider.config.settings import TaskOptions
from streamspider.control.credentials import secrets_of
from tests.support.tasks import command, wait_until_archived
from tests.support.waiting import wait_for
from tests.web.serving import dashboard

HEADERS = ["Authorization: Bearer s3cret", "Accept-Language: de"]


def ended(rig, url, **options):
    task = rig.crawl(url, **options).id
    wait_until_archived(rig, task)
    return task


def ten_minutes_pass(rig, task):
    with rig.redis.client() as redis:
        assert 0 < redis.ttl(f"spider:task:{task}") <= 600
        redis.pexpireat(f"spider:task:{task}", 1)


def sent_by(rig, site, task):
    rig.wait(task)
    headers = site.visits[-1].headers
    return headers["Authorization"], headers["Accept-Language"]


def test_what_counts_as_a_secret():
    secret = TaskOptions(
        headers=["cookie: a=1", "X-API-Key: k", "PRIVATE-TOKEN: t", "Proxy-Authorization: p"],
        arguments=["password=p", "apiKey=k", "http_pass=p", "db=mysql://u:p@h/", "u=/?token=t"],
        webhook="https://hooks.example/services/T0/B0/XXXXXXXXXXXXXXXXXXXXXXXX",
    )
    assert len(secrets_of(secret)) == 10
    names = "Authentication", "X-Shop-Key", "X-OAuth", "X-Hub-Signature", "appKey"
    headers = [f"{name}: x" for name in names] + ["X-User: Bearer x"]
    assert len(secrets_of(TaskOptions(headers=headers))) == len(headers)
    public = TaskOptions(
        headers=["Accept: */*", "Idempotency-Key: 1"],
        arguments=["author=Twain", "keyword=tea", "passengers=2", "url=https://a.example/?q=1"],
        webhook="https://app.example/hooks/crawl",
    )
    assert secrets_of(public) == {}


def test_a_task_without_failures_leaves_no_secret(rig, site, tmp_path):
    task = ended(rig, site.page("/", ""), headers=HEADERS)
    assert rig.client._backend.store.task_options(task) == {
        "delay": 0,
        "headers": ["Accept-Language: de"],
        "withheld": ["--header Authorization"],
    }
    assert "s3cret" not in rig.redis.cli("HGETALL", f"spider:task:{task}")
    assert not any(b"s3cret" in file.read_bytes() for file in tmp_path.glob("pages.db*"))


def test_a_retry_has_the_secrets_for_ten_minutes_and_then_asks_for_them(rig, site, new_site):
    hook = new_site().page("/?key=s3cret", "")
    task = ended(rig, site.url("/gone"), headers=HEADERS, webhook=hook)
    assert "s3cret" not in json.dumps(rig.client._backend.store.task_options(task))
    told = command("task", "wait", task, *rig.flags).err
    assert "Redis keeps --header Authorization, --webhook for ten minutes" in told
    assert sent_by(rig, site, rig.client.retry(task)) == ("Bearer s3cret", "de")

    ten_minutes_pass(rig, task)
    retry = "retry", "--task", task, *rig.flags
    refused = command(*retry)
    assert refused.status == 2
    assert "--header 'Authorization: VALUE' --webhook URL again" in refused.err
    with pytest.raises(InputError, match="`retry` --webhook URL again"):
        rig.client.retry(task, headers="Authorization: Bearer new")
    new = command(*retry, "--header", "authorization: Bearer new", "--webhook", hook).out.strip()
    assert sent_by(rig, site, new) == ("Bearer new", "de")
    without = rig.client.retry(task, headers=["Authorization:"], webhook="")
    assert sent_by(rig, site, without) == (None, "de")


def test_the_api_takes_credentials_for_a_retry_and_no_other_header(rig, site):
    task = ended(rig, site.url("/gone"), headers=HEADERS)
    with dashboard(rig) as web:
        path = f"/api/tasks/{task}/retry"
        for header in "Host: b.example", "Host: Bearer x":
            assert web.post(path, json={"headers": [header]}).status_code == 400
        ten_minutes_pass(rig, task)
        assert "Authorization" in web.post(path, json={}).json()["detail"]
        new = web.post(path, json={"headers": ["Authorization: new"]}).json()["id"]
    assert sent_by(rig, site, new) == ("new", "de")


def test_a_round_is_retried_with_the_secrets_of_its_schedule(rig, site):
    rig.start().submit(site.url("/gone"), headers=HEADERS, every="1h", id="watch")
    [first] = wait_for(lambda: rig.client._backend.store.tasks(1))
    wait_for(lambda: rig.client._backend.frontier.tasks.get(first.id) is None)
    assert sent_by(rig, site, rig.client.retry("watch")) == ("Bearer s3cret", "de")


def test_a_row_of_the_release_is_retried_with_the_header_that_it_holds(rig, site):
    task = ended(rig, site.url("/gone"))
    ten_minutes_pass(rig, task)
    rig.client._backend.store.save_task(rig.client.task(task), {"delay": 0, "headers": HEADERS})
    assert sent_by(rig, site, rig.client.retry(task)) == ("Bearer s3cret", "de")


def test_a_failed_request_that_holds_a_password_is_owned_up_to(rig, site):
    task = ended(rig, site.url("/gone").replace("://", "://ann:s3cret@"))
    assert "stored with its password" in command("task", "show", task, *rig.flags).err


def test_a_retry_does_not_ask_for_a_header_that_the_spider_declares(rig, site, tmp_path):
    (path := tmp_path / "own.py").write_text(
        "from streamspider import Spider\n"
        "spider = Spider('own', headers={'Authorization': 'own'})\n"
        "@spider.stage\ndef page(response): pass"
    )
    task = ended(rig.start(files=[path]), site.url("/gone"), spider="own")
    ten_minutes_pass(rig, task)
    assert sent_by(rig, site, rig.client.retry(task)) == ("own", None)
