"""The secrets among a task's options: they stay out of the store, and a retry needs them back."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import urlsplit

from streamspider.config.settings import HEADER_FLAG, TaskOptions, header_flag
from streamspider.policy.redirects import CREDENTIAL_HEADERS

_ARGUMENT, _WEBHOOK = "-a ", "--webhook"
_SECRET_NAME = re.compile(
    r"passw(or)?d|passphrase|secret|token|credential|cookie|authori[sz]ation|session"
    r"|authentication|signature"
    r"|(api|app|access|auth|client|consumer|functions|license|master|private|subscription)[-_]?key"
    r"|(?<![a-z])(pass|pwd?|o?auth|bearer|jwt|otp|pin)(?![a-z])|^(x-.*)?key$"
)
_AUTH_SCHEME = re.compile(r"\s*(bearer|basic|token) \S+\s*")
_URL_WITH_LOGIN = re.compile(r"://[^/\s]*@")
_TOKEN_IN_PATH = re.compile(r"[\w-]{16,}")


def is_secret_header(line: str) -> bool:
    name, _, value = line.lower().partition(":")
    name = name.strip()
    return name in CREDENTIAL_HEADERS or bool(
        _SECRET_NAME.search(name) or _AUTH_SCHEME.fullmatch(value) or has_login(value)
    )


def secrets_of(options: TaskOptions) -> dict[str, str]:
    """By the flag that gives each, such as `--header Authorization`."""
    return {flag: given for flag, given in _by_flag(options).items() if _is_secret(flag, given)}


def without_secrets(options: TaskOptions) -> TaskOptions:
    if not (secrets := secrets_of(options)):
        return options
    rest = {flag: given for flag, given in _by_flag(options).items() if flag not in secrets}
    return replace(_with(options, rest), withheld=tuple(secrets))


def restored(options: TaskOptions, kept: TaskOptions, given: TaskOptions) -> TaskOptions:
    """What is `given` wins, and an empty value drops it. `withheld` names what is still missing."""
    new = _by_flag(given)
    old = {flag: secret for flag, secret in _by_flag(kept).items() if flag in options.withheld}
    values = _by_flag(options) | old | new
    missing = tuple(flag for flag in options.withheld if flag not in values)
    values = {flag: one for flag, one in values.items() if flag not in new or _value(flag, one)}
    return replace(_with(options, values), withheld=missing)


def without_webhook(options: TaskOptions) -> TaskOptions:
    withheld = tuple(flag for flag in options.withheld if flag != _WEBHOOK)
    return replace(options, webhook="", withheld=withheld)


def as_typed(flag: str) -> str:
    if flag.startswith(HEADER_FLAG):
        return f"{HEADER_FLAG}'{flag.removeprefix(HEADER_FLAG)}: VALUE'"
    return f"{flag}=VALUE" if flag.startswith(_ARGUMENT) else f"{flag} URL"


def has_login(url: str) -> bool:
    return bool(_URL_WITH_LOGIN.search(url))


def names_secret(text: str) -> bool:
    """Whether a query, a form or JSON has a field that is named like a secret."""
    return any(_SECRET_NAME.search(name) for name in re.findall(r'([\w-]+)(?:=|":)', text.lower()))


def _by_flag(options: TaskOptions) -> dict[str, str]:
    return {
        **{header_flag(line): line for line in options.headers},
        **{_ARGUMENT + pair.partition("=")[0]: pair for pair in options.arguments},
        **({_WEBHOOK: options.webhook} if options.webhook else {}),
    }


def _with(options: TaskOptions, values: Mapping[str, str]) -> TaskOptions:
    return replace(
        options,
        headers=tuple(one for flag, one in values.items() if flag.startswith(HEADER_FLAG)),
        arguments=tuple(one for flag, one in values.items() if flag.startswith(_ARGUMENT)),
        webhook=values.get(_WEBHOOK, ""),
    )


def _value(flag: str, given: str) -> str:
    return given.partition("=" if flag.startswith(_ARGUMENT) else ":")[2].strip()


def _is_secret(flag: str, given: str) -> bool:
    if flag.startswith(HEADER_FLAG):
        return is_secret_header(given)
    if flag.startswith(_ARGUMENT):
        name, _, value = given.partition("=")
        return bool(_SECRET_NAME.search(name.lower())) or has_login(value) or names_secret(value)
    url = urlsplit(given)  # a webhook's token can be anywhere, as in Slack's path
    return has_login(given) or bool(url.query or _TOKEN_IN_PATH.search(url.path))
