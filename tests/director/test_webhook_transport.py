from datetime import UTC, datetime

import pytest
import trustme

from streamspider.config.settings import WorkerOptions
from streamspider.director.webhooks import post
from streamspider.errors import StreamspiderError
from streamspider.model import Event

EVENT = Event("1-0", "completed", "task", datetime(2026, 1, 1, tzinfo=UTC))


def test_a_webhook_takes_no_proxy_from_the_environment(new_site, monkeypatch):
    receiver, proxy = new_site(), new_site()
    monkeypatch.setenv("http_proxy", proxy.url())
    monkeypatch.setenv("no_proxy", "")
    post(receiver.page("/hook", "ok"), EVENT, "secret", WorkerOptions())
    assert (receiver.paths(), proxy.connections) == (["/hook"], 0)


def test_a_webhook_trusts_the_ca_file(new_site):
    authority = trustme.CA()
    receiver = new_site(tls=authority)
    url = receiver.page("/hook", "ok")
    with pytest.raises(StreamspiderError, match="--ca-file"):
        post(url, EVENT, "secret", WorkerOptions())
    with authority.cert_pem.tempfile() as path:
        post(url, EVENT, "secret", WorkerOptions(ca_file=path))
    assert receiver.paths() == ["/hook"]
