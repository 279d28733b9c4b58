"""Where a cluster's TaskManagers are."""

from __future__ import annotations

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import requests


def other_machines(rest_url: str) -> list[str]:
    """The hosts of TaskManagers that are not on this machine. Empty if Flink does not tell."""
    with suppress(OSError, KeyError, TypeError, ValueError), requests.Session() as session:
        session.trust_env = False
        listed = session.get(f"{rest_url}/taskmanagers", timeout=5).json()["taskmanagers"]
        hosts = {urlsplit(one["path"]).hostname for one in listed}
        return sorted(host for host in hosts if host and not _is_here(host))
    return []


def _is_here(host: str) -> bool:
    own = {one.address.partition("%")[0] for all in psutil.net_if_addrs().values() for one in all}
    with suppress(socket.gaierror):
        addresses = {str(found[4][0]) for found in socket.getaddrinfo(host, None)}
        return any(one in own or ipaddress.ip_address(one).is_loopback for one in addresses)
    return False
