"""Which addresses a crawl may connect to: those of the public internet."""

from __future__ import annotations

import socket
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from streamspider.model import Fault

# Listed here because `is_global` differs between patch releases of Python.
_NOT_PUBLIC = tuple(
    ip_network(network)
    for network in (
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",  # carrier-grade NAT
        "127.0.0.0/8",
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/3",  # multicast, reserved, broadcast
        "2001::/23",  # Teredo and other protocol assignments
        "2001:db8::/32",
        "3fff::/20",
    )
)
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


@lru_cache(maxsize=8192)
def is_private_address(address: str) -> bool:
    """Whether this IP address is anything but public. What is no address counts as private."""
    try:
        ip = ip_address(address)
    except ValueError:
        return True
    if isinstance(ip, IPv6Address):
        if ip in _NAT64:
            ip = IPv4Address(ip.packed[-4:])
        elif (inner := ip.ipv4_mapped or ip.sixtofour) is not None:
            ip = inner
        elif ip not in _GLOBAL_UNICAST:
            return True
    return any(ip in network for network in _NOT_PUBLIC)


def is_private_host(host: str) -> bool:
    """Whether the host is written as a private address or as localhost. Asks no DNS."""
    host = host.lower().strip("[]").removesuffix(".")
    if ":" in host:
        return is_private_address(host)
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        return is_private_address(socket.inet_ntoa(socket.inet_aton(host)))  # reads `127.1` too
    except (OSError, ValueError):
        return False


def refusal(address: str) -> tuple[Fault, str]:
    return Fault.PRIVATE_ADDRESS, f"{address} is a private address; --allow-private permits it"


def check_target(host: str) -> tuple[Fault, str] | None:
    """Why a proxy may not be sent to this host, if so. Blocks on DNS."""
    if is_private_host(host):
        return refusal(host)
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (socket.gaierror, ValueError):
        return Fault.DNS, "the host name does not resolve"
    except OSError as error:
        return Fault.OURS, f"cannot ask DNS: {error.strerror}"
    for *_, (address, *_) in found:
        if is_private_address(str(address)):
            return refusal(str(address))
    return None
