"""Asks the fork server for a worker, and stands in for it towards the JVM until it ends."""

import json
import os
import socket
import sys

if __name__ == "__main__":
    # The JVM works in the folder of the socket.
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect("workers.sock")
        socket.send_fds(connection, [b"\0"], [sys.stdin.fileno()])
        connection.sendall(json.dumps([sys.argv, dict(os.environ)]).encode())
        connection.shutdown(socket.SHUT_WR)
        connection.recv(1)
