"""One signed POST of an event, or of a batch of changes."""

from __future__ import annotations

import hashlib
import hmac
import json
import os
import ssl
import time
from dataclasses import asdict
from datetime import datetime

import requests
from requests.adapters import HTTPAdapter

from streamspider.config.settings import WorkerOptions
from streamspider.errors import StreamspiderError
from streamspider.model import Event, Json

_TIMEOUT_S = 15


class _AlsoTrusting(HTTPAdapter):
    """requests adds the public authorities: a receiver is seldom where the crawled sites are."""

    def __init__(self, ca_file: str) -> None:
        super().__init__()
        self.init_poolmanager(1, 1, ssl_context=ssl.create_default_context(cafile=ca_file))


def signature(secret: str, timestamp: str, body: bytes) -> str:
    digest = hmac.new(secret.encode(), timestamp.encode() + b"." + body, hashlib.sha256)
    return "sha256=" + digest.hexdigest()


def post(url: str, event: Event, secret: str, options: WorkerOptions) -> None:
    post_json(url, asdict(event), secret, options)


def post_json(url: str, message: Json, secret: str, options: WorkerOptions) -> None:
    """Raises unless the answer is 2xx. The error never holds the URL, which may hold a token."""
    body = json.dumps(message, default=datetime.isoformat).encode()
    timestamp = str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "User-Agent": options.user_agent,
        "Streamspider-Timestamp": timestamp,
        "Streamspider-Signature": signature(secret, timestamp, body),
    }
    try:
        with requests.Session() as session:
            session.trust_env = False  # or `http_proxy` would see the token, and .netrc add a login
            session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
            if options.ca_file:
                session.mount("https://", _AlsoTrusting(os.path.expanduser(options.ca_file)))
            with session.post(
                url, body, headers=headers, timeout=_TIMEOUT_S, allow_redirects=False, stream=True
            ) as answer:
                status = answer.status_code
    except requests.exceptions.SSLError:
        raise StreamspiderError(
            "TLS to the webhook failed; if its authority is your own, give --ca-file"
        ) from None
    except requests.RequestException as error:
        raise StreamspiderError(f"the webhook gave no answer ({type(error).__name__})") from None
    if not 200 <= status < 300:
        raise StreamspiderError(f"the webhook answered HTTP {status}")
