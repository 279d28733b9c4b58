import pytest

from streamspider.errors import InputError, RedisUnavailableError
from streamspider.frontier.connection import Connection
from streamspider.frontier.domains import entries
from streamspider.model import Entry, Request
from tests.support.ports import free_port
from tests.support.redis_server import RedisServer


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--maxmemory-policy", "allkeys-lru"], "set it to noeviction"),
        (["--cluster-enabled", "yes", "--cluster-port", str(free_port())], "is a Redis Cluster"),
        (["--requirepass", "secret"], "refused the password"),
    ],
    ids=["evicting", "cluster", "password"],
)
def test_an_unsuitable_redis_is_refused_every_time(tmp_path, arguments, message):
    with RedisServer(tmp_path, *arguments) as server:
        connection = Connection(server.url)
        for _ in range(2):
            with pytest.raises(RedisUnavailableError, match=message):
                connection.now()


def test_a_newer_format_is_refused_and_left_alone(server):
    server.client().set("spider:format", "layout=4")
    with pytest.raises(RedisUnavailableError, match="another format"):
        Connection(server.url).now()
    assert server.client().keys() == [b"spider:format"]


def test_no_redis_is_one_sentence_without_the_password():
    with pytest.raises(RedisUnavailableError, match="does not answer") as caught:
        Connection(f"redis://:hunter2@127.0.0.1:{free_port()}/0").now()
    assert "hunter2" not in str(caught.value)


def test_a_wrong_address_is_bad_input():
    with pytest.raises(InputError, match="redis://HOST"):
        Connection("localhost:6379")


def test_the_stored_forms_never_change():
    """Entries and keys written by any release must mean the same to all later ones."""
    request = Request(
        "http://a.test/?q=1", "detail", False, "POST", {"X": "1"}, b"\xff", {"m": 1}, {"c": 2}, "k"
    )
    entry = Entry(request, 3, 1, True, ("http://a.test/old",), 4, 2)
    text = (
        '@1 3 4 2 http://a.test/?q=1 {"stage":"detail","headers":{"X":"1"},"meta":{"m":1},'
        '"context":{"c":2},"key":"k","attempts":1,"seed":true,"chain":["http://a.test/old"],'
        '"method":"POST","body":"/w=="}'
    )
    assert entries.encode(entry) == text
    assert entries.decode(text.encode(), high=False) == entry
    assert entries.encode(Entry(Request("http://a.test/"), 2)) == "@1 2 0 0 http://a.test/"
    assert entries.request_key(Request("http://a.test/")) == 392543177127010321
    assert entries.request_key(request) == 240353252140250740
