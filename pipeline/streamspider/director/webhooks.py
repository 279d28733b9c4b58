"""One signed POST of an event."""

from __future__ import annotations

import hashlib
import hmac
import json
import time
from dataclasses import asdict

import requests

from streamspider.errors import StreamspiderError
from streamspider.model import Event

_TIMEOUT_S = 15


def signature(secret: str, timestamp: str, body: bytes) -> str:
    digest = hmac.new(secret.encode(), timestamp.encode() + b"." + body, hashlib.sha256)
    return "sha256=" + digest.hexdigest()


def post(url: str, event: Event, secret: str, user_agent: str) -> None:
    """Raises unless the answer is 2xx. The error never holds the URL, which may hold a token."""
    body = json.dumps(asdict(event) | {"at": event.at.isoformat()}).encode()
    timestamp = str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "User-Agent": user_agent,
        "Streamspider-Timestamp": timestamp,
        "Streamspider-Signature": signature(secret, timestamp, body),
    }
    try:
        with requests.post(
            url, body, headers=headers, timeout=_TIMEOUT_S, allow_redirects=False, stream=True
        ) as answer:
            status = answer.status_code
    except requests.RequestException as error:
        raise StreamspiderError(f"the webhook gave no answer ({type(error).__name__})") from None
    if not 200 <= status < 300:
        raise StreamspiderError(f"the webhook answered HTTP {status}")
