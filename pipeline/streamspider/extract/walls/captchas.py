"""Finds a captcha, and whether it guards the page or only a form on it."""

from __future__ import annotations

from turbohtml import Document, Node

from streamspider.extract.walls.phrases import challenges_visitor
from streamspider.extract.walls.shape import Shape, is_in_frame

_PICTURE = 'img:is([src*="captcha" i], [alt="captcha" i], [id*="captcha" i], [class*="captcha" i])'
_WIDGET = (
    ".g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, .smart-captcha, .geetest_holder,"
    " altcha-widget, div[data-sitekey], #captcha, #recaptcha, #captcha-container,"
    f' iframe[src*="captcha" i], input[name*="captcha" i], form[action*="captcha" i], {_PICTURE}'
)
_FIELD = (
    "textarea, input:not([type=hidden], [type=submit], [type=button], [type=checkbox],"
    " [type=search], [name=q], [name=s])"
)
_OF_CAPTCHA = '[name*="captcha" i], [id*="captcha" i]'
_FOR_AN_ANSWER = "input:not([type=email], [type=password], [name*=mail i], [name*=name i])"


def has_captcha(root: Node) -> bool:
    return not all(map(is_in_frame, root.select(_WIDGET)[:10]))


def has_other_fields(document: Document, shape: Shape) -> bool:
    """Beside the one that takes what a picture shows."""
    fields = [one for one in document.select(_FIELD)[:50] if not one.matches(_OF_CAPTCHA)]
    fields = [one for one in fields if not is_in_frame(one)]
    if len(fields) != 1 or not fields[0].matches(_FOR_AN_ANSWER):
        return bool(fields)
    return not (document.select_one(_PICTURE) or challenges_visitor(shape.text))
