import pytest

from streamspider.fetch.guard import is_private_host

PRIVATE = """localhost a.LOCALHOST. 127.1 0x7f000001 0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1
172.31.0.1 192.168.0.1 224.0.0.1 255.255.255.255 [::1] :: fe80::1%eth0 fd00::1 ff02::1
::ffff:10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: ::10.0.0.1"""
PUBLIC = "a.test localhost.test 8.8.8.8 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808"


@pytest.mark.parametrize("host", PRIVATE.split())
def test_private_hosts_are_known_in_every_spelling(host):
    assert is_private_host(host)


@pytest.mark.parametrize("host", PUBLIC.split())
def test_other_hosts_pass(host):
    assert not is_private_host(host)
