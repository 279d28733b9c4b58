"""Machines of a test's own: network namespaces on a bridge, with no route to anywhere else."""

import os
import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import pytest


def _ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


class Network:
    """This machine is `address(1)`. It can take further addresses, as for sites."""

    def __init__(self):
        if os.geteuid() or not shutil.which("ip"):
            pytest.skip("network namespaces need root, and the `ip` command")
        self._name, self._stack = f"sp{secrets.token_hex(3)}", ExitStack()
        self._prefix = f"198.18.{secrets.randbelow(250)}"  # set aside for tests of networks

    def __enter__(self):
        # Else the bridge borrows the hardware address of a machine, and loses it with that one.
        _ip("link", "add", self._name, "address", "02:00:00:00:00:01", "type", "bridge")
        self._stack.callback(_ip, "link", "delete", self._name)
        _ip("link", "set", self._name, "up")
        self.add_address(1)
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def address(self, number):
        return f"{self._prefix}.{number}"

    def add_address(self, number):
        _ip("address", "add", f"{self.address(number)}/24", "dev", self._name)
        return self.address(number)

    def add_machine(self, number):
        """Returns the words that run a command on it."""
        machine = f"{self._name}-{number}"
        _ip("netns", "add", machine)
        self._stack.callback(_ip, "netns", "delete", machine)
        _ip("link", "add", machine, "type", "veth", "peer", "name", "eth0", "netns", machine)
        _ip("link", "set", machine, "master", self._name, "up")
        _ip("-n", machine, "address", "add", f"{self.address(number)}/24", "dev", "eth0")
        for link in "lo", "eth0":
            _ip("-n", machine, "link", "set", link, "up")
        return ["ip", "netns", "exec", machine]

    @contextmanager
    def cut_off(self, number):
        """Its packets vanish, and it is not told."""
        machine = f"{self._name}-{number}"
        _ip("link", "set", machine, "nomaster")
        try:
            yield
        finally:
            _ip("link", "set", machine, "master", self._name)
