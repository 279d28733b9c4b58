"""What `--redis` may name: TLS, ACL users and Sentinels."""

import re

import pytest
import trustme

from streamspider.errors import InputError, RedisUnavailableError
from streamspider.frontier.connection import Connection
from streamspider.frontier.refusals import PERMISSIONS
from tests.support.crawling import Rig, links
from tests.support.failover import sentinel_of
from tests.support.ports import free_port
from tests.support.redis_server import RedisServer
from tests.support.shared import ROOT


def refusal(url):
    with pytest.raises(RedisUnavailableError) as caught:
        Connection(url).now()
    assert "hunter2" not in str(caught.value)
    return str(caught.value)


def tls_settings(folder, name):
    """For a certificate of this name, signed by `ca.pem`."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
    return {
        "tls-cert-file": folder / "own.pem",
        "tls-key-file": folder / "own.pem",
        "tls-ca-cert-file": folder / "ca.pem",
        "tls-auth-clients": "no",
    }


def flags(settings):
    return [word for name, value in settings.items() for word in (f"--{name}", value)]


def test_tls_checks_the_host_name_unless_told_not_to(tmp_path):
    port, trust = free_port(), f"ssl_ca_certs={tmp_path}/ca.pem"
    with RedisServer(tmp_path, "--tls-port", port, *flags(tls_settings(tmp_path, "localhost"))):
        assert Connection(f"rediss://localhost:{port}?{trust}").now()
        assert "?ssl_ca_certs=FILE" in refusal(f"rediss://localhost:{port}")
        other = f"rediss://127.0.0.1:{port}"
        assert "?ssl_check_hostname=false" in refusal(f"{other}?{trust}")
        assert Connection(f"{other}?{trust}&ssl_check_hostname=false").now()
        assert Connection(f"{other}?ssl_cert_reqs=none").now()


def test_sentinels_are_reached_with_tls_passwords_and_a_database(tmp_path):
    tls, port, sentinel_port = tls_settings(tmp_path, "127.0.0.1"), free_port(), free_port()
    primary = RedisServer(tmp_path, "--tls-port", port, "--requirepass", "a@b/c", *flags(tls))
    sentinel = sentinel_of(primary, tmp_path / "sentinel")
    sentinel.config = [
        *(f"{name} {value}" for name, value in tls.items()),
        f"tls-port {sentinel_port}",
        "tls-replication yes",
        "requirepass hunter2",
        f"sentinel monitor crawl 127.0.0.1 {port} 1",
        "sentinel auth-pass crawl a@b/c",
    ]
    hosts = f"127.0.0.1:{free_port()},127.0.0.1:{sentinel_port}"
    url = f"rediss+sentinel://:a%40b%2Fc@{hosts}/crawl/3?ssl_ca_certs={tmp_path}/ca.pem"
    with primary, sentinel:
        assert "check sentinel_password" in refusal(url)
        url += "&sentinel_password=hunter2"
        assert "mismatch" in refusal(url.replace("127.0.0.1", "localhost"))
        connection = Connection(url)
        assert connection.address == f"{hosts}/crawl"
        assert list(connection.info("keyspace")) == ["db3"]
        connection.close()


def test_each_mix_up_of_sentinel_and_redis_is_named(server, tmp_path):
    with sentinel_of(server, tmp_path / "sentinel") as sentinel:
        for database in 0, 1:
            said = refusal(f"redis://127.0.0.1:{sentinel.port}/{database}")
            assert "is a Sentinel: write --redis as redis+sentinel://" in said
        said = refusal(f"redis+sentinel://127.0.0.1:{sentinel.port}/other")
        assert 'watches crawl, not "other"' in said
    assert "is not a Sentinel" in refusal(f"redis+sentinel://127.0.0.1:{server.port}/crawl")
    assert "does not answer" in refusal(f"redis+sentinel://:hunter2@127.0.0.1:{free_port()}/crawl")


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("redis+sentinel://:hunter2@127.0.0.1:1", "write it as redis+sentinel://"),
        ("redis+sentinel://127.0.0.1:1,/crawl", "write it as redis+sentinel://"),
        ("redis+sentinel://127.0.0.1:x/crawl", "write it as redis+sentinel://"),
        ("redis+sentinel://127.0.0.1:1/crawl/x", "write it as redis+sentinel://"),
        ("sentinel://127.0.0.1:1/crawl", "write it as redis+sentinel://"),
        ("redis+sentinel://127.0.0.1:1/crawl?pasword=hunter2", 'no option "pasword"'),
        ("redis://127.0.0.1:1?ssl_check_hostname=false", 'no option "ssl_check_hostname"'),
        ("rediss://127.0.0.1:1?ssl_cert_reqs=maybe", "required, optional or none"),
    ],
)
def test_a_malformed_url_is_bad_input(url, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        Connection(url)
    assert "hunter2" not in str(caught.value)


def test_the_documented_user_can_crawl(tmp_path, site):
    [rules] = re.findall(r"ACL SETUSER crawler (.*)", (ROOT / "docs" / "redis.md").read_text())
    assert rules.endswith(PERMISSIONS)
    with Rig(tmp_path, "--appendonly", "yes") as rig:
        assert rig.redis.cli("ACL", "SETUSER", "crawler", *rules.split()) == "OK"
        rig.redis.cli("-n", 1, "SET", "another program's", "data")
        rig.connect_by(rig.redis.url.replace("//", "//crawler:PASSWORD@"))
        site.page("/child", "")
        rig.start(redis_budget="50mb")
        assert rig.crawl(site.page("/", links("/child")), queue="default").fetched == 2
        assert rig.client.status().warnings == []
        with rig.redis.client() as redis:
            assert {entry["object"] for entry in redis.acl_log()} <= {"config|get"}


@pytest.mark.parametrize(
    "rules",
    ["~* +@scripting +info", "~* +@all -@dangerous", "~* +@all -@list", "~spider:* +@all", "~*"],
)
def test_missing_permissions_are_a_sentence_before_anything_is_written(server, rules):
    server.cli("ACL", "SETUSER", "crawler", "on", ">hunter2", *rules.split())
    said = refusal(server.url.replace("//", "//crawler:hunter2@"))
    assert re.fullmatch(
        rf"Redis at \S+ refuses its user \(.{{,120}}\): give the user {re.escape(PERMISSIONS)}",
        said,
    )
    assert server.cli("DBSIZE") == "0"
