"""What walls say. A heading counts only if it says nothing else, as a story's headline would."""
# ruff: noqa: E501

from __future__ import annotations

import re
from functools import cache
from typing import Any

# Said to the visitor, so they also count in running text.
_CHALLENGES = """
(verify|verifying|confirm|confirming|prove|checking|check|make sure|making sure|show us)( that| if| whether)? you( a|')re (a |an )?(real )?(human|person|not a (ro)?bot)( being)?
(checking|verifying) (your browser|your connection|if the site connection is secure)( before .{1,60})?
(unusual|suspicious|automated) (traffic|activity|requests) from your .{1,30}
(type|enter) the (characters|letters|text|code) (that )?(you see|shown|displayed)? ?(in|from|on) (the|this) (image|picture)( below| above)?
(complete|solve) (the|this) (captcha|security check)( below)? to (continue|proceed|access .{1,40})
(enable|turn on) (javascript|js) and cookies to continue
(your browser|something about your browser) made us think you were a bot
(bestätigen sie|bestätige|prüfen|überprüfen),? (dass|ob) (sie|du) (ein mensch|kein (ro)?bot(er)?) (sind|bist)
(vérifi|confirm|prouv)\\pL* que vous (êtes (un )?humain|n'êtes pas un robot)
(verifi|confirm|compr|demuestr)\\pL* (de )?que (usted )?(no (eres|es) un robot|(eres|es) (un )?(ser )?humano)
(verifi|confirm)\\pL* (que|se) (você )?(não é um robô|é (um )?humano)
(verific|conferm|dimostr)\\pL* (che|di) (non (sei|essere) un robot|(sei|essere) (un )?(essere )?umano)
(bevestig|controleer|verifieer)\\pL* (dat|of) (je|u) (geen robot|een mens) bent
potwierdź,? że (nie jesteś robotem|jesteś człowiekiem)
(подтвердите|проверяем|проверка),? что (вы (не робот|человек)|запросы отправляли вы.{0,20})
підтвердіть,? що ви (не робот|людина)
(robot olmadığınızı|insan olduğunuzu) doğrula\\pL*
(verifikasi|buktikan|konfirmasi) bahwa anda (bukan robot|(adalah )?manusia)
xác (minh|nhận) bạn (là con người|không phải là (robot|người máy))
请?完成(下方|以下)?(安全|人机)?验证|请?(拖动|按住)(下方)?滑块.{0,12}|(确认|验证)您是(否是)?真人|您的访问(过于频繁|异常)
(ロボットではない|人間である)ことを確認.{0,8}|(로봇이 아님을|사람인지) 확인.{0,8}
(تحقق|تأكد|التحقق) من أنك (لست روبوت\\pL*|إنسان)
"""
_HEADINGS: dict[str, str] = {
    "blocked": _CHALLENGES
    + """
are you (a )?((ro)?bot|human)( or (a )?(human|robot))?|robot or human|(human|robot) (verification|check)
((error )?429 )?too many requests|rate limit exceeded|you are being rate limited|(wait while )?your request is being verified
pardon our interruption|you( have|'ve) been blocked|your (request|ip|access)( address)? (has been|was|is) blocked
access to this page has been denied|(unusual|suspicious) (traffic|activity) detected|bot detected
(sind sie|bist du) ein (mensch|roboter)|êtes-vous un (robot|humain)|eres (un robot|humano)|sei un robot
você é um robô|ben je een robot|вы не робот|проверка браузера|人机(身份)?验证|人機驗證
""",
    "consent": """
before you continue( to .{1,30})?|we (value|respect|care about) your privacy|your privacy( choices| matters)?
(cookie|privacy) (consent|wall|gate)|consent( required)?|(this (web)?site uses|we use|accept) cookies( to continue)?
bevor (sie|du) (zu .{1,30} )?(weitergehen|fortfahren|fortfährst)|(ihre|deine) (privatsphäre|zustimmung)( ist uns wichtig)?
wir (verwenden|nutzen) cookies|avant (de continuer|d'accéder à .{1,30})|nous respectons votre vie privée
antes de (continuar|ir a .{1,30})|valoramos tu privacidad|prima di continuare( su .{1,30})?
voordat je verdergaat.{0,30}|cookiemuur|zanim przejdziesz .{1,30}|прежде чем (продолжить|перейти .{1,30})
""",
    "login": """
(member |user |account |subscriber )?(log|sign)[ -]?(in|on)( required| or (register|sign up)| to .{1,40})?
authentication required|you (must|need to) (be logged|be signed|log|sign) in.{0,40}|members only
welcome back|(your )?session (has )?expired
anmelden|anmeldung( erforderlich)?|einloggen|melden sie sich an|connexion( requise)?|se connecter|(connectez|identifiez)-vous
inici(ar|a|e) sesión.{0,20}|accedi|entrar|iniciar sessão|faça login|inloggen|zaloguj się|logowanie|logga in
вход|войти|авторизация|giriş yap|masuk|đăng nhập|(用户|请先?|会员)?登[录錄入]|ログイン|로그인|تسجيل الدخول
""",
    "error": """
((http|error|fehler|erreur|erro|errore|ошибка) )?(40[134]|410|50[0234])( error)?
((error )?(40[134]|410|50[0234]) )?(((the|this|that) )?(requested )?((page|file|url|document|resource|object|article|story|post|content|product|item|site) )?(was )?not found|forbidden|access denied|(internal )?server error|bad gateway)
(we )?(can't|cannot|couldn't|could not) find ((that|this|the) page|what you).{0,30}|nothing (was )?found|an? (unexpected )?error (has )?occurred
((the|this|that) )?(page|article|story|content|product)( you.{1,25})? (does not exist|doesn't exist|(can't|cannot|could not) be found|(is )?(no longer |not |un|isn't )available|has been removed)
((this )?(content|site|website|page) is )?(not |un)available in your (region|country|location)
(error )?503 service (temporarily )?unavailable|error establishing a database connection
((die )?seite )?(wurde )?nicht gefunden|ein fehler ist aufgetreten|page (introuvable|non trouvée)|cette page n'existe (pas|plus)
página (no|não) encontrada|pagina (non trovata|niet gevonden)|nie znaleziono strony|strona nie (istnieje|została znaleziona)
sidan (hittades inte|kunde inte hittas)|siden (ble ikke funnet|blev ikke fundet)|sivua ei löytynyt|stránka nenalezena
страница не (найдена|существует)|сторінку не знайдено|sayfa bulunamadı|halaman tidak ditemukan|không tìm thấy trang
(404)?(您访问的|该)?(页面|网页|頁面|文章)(不存在|未找到|找不到了?|已删除)(或已被?删除)?|找不到(页面|网页|頁面|網頁)
(お探しの)?ページ[がは]見つかりません(でした)?|페이지를 찾을 수 없습니다|الصفحة غير موجودة|ไม่พบหน้า.{0,15}|पृष्ठ नहीं मिला
""",
    # An error too, unless it heads a post that announces or explains one.
    "outage": """
(site |website )?((is )?(down for|under)|scheduled) maintenance|we'll be (right )?back( soon)?
service (temporarily )?unavailable|something went wrong
""",
}
# Ordinary pages have these headings too, so they need a further sign.
_VAGUE = """
just a moment|one moment|one more step|attention required|security (check|verification)|captcha|verification( required)?
(bot|browser) (verification|check)
access denied|einen moment|sicherheits(über)?prüfung|un instant|un momento|um momento|один момент|请稍候|安全验证|验证码
"""
_FILLER = re.compile(
    r"\b(?:sorry|oops|whoops|please|bitte|veuillez|por favor|пожалуйста|error(?=\W*$)(?<!\w error))\b"
    r"|^error(?=:)|抱歉|对不起"
)
_SITE_NAME_MARK = re.compile(r"\s[-–—·•»/]\s|[|｜_]")
_CLAUSE_MARK = re.compile(r"[:.!?…！。？：](?:\s+|$)|\s[-–—|]\s|[，！：]")
_TRIMMED = " ,.!?¡¿…\"'()"


def _compiled(lines: str) -> Any:
    import re2  # only once a page is judged

    return re2.compile(_joined(lines))


def _joined(lines: str) -> str:
    return "|".join(filter(None, lines.splitlines())).replace("\\pL", "[^ ]")


def _loose(lines: str) -> str:
    """For a search, in which counted repeats would make RE2's automaton huge."""
    return re.sub(r"\.\{\d+,\d+\}", ".*", lines)


@cache
def _patterns() -> dict[str, Any]:
    named = {**_HEADINGS, "vague": _VAGUE, "challenge": _loose(_CHALLENGES)}
    return {name: _compiled(lines) for name, lines in named.items()}


@cache
def _any_heading() -> Any:
    """A set of one pattern, since a set answers in half the time."""
    import re2

    patterns = re2.Set.SearchSet()
    patterns.Add(_joined(_loose("\n".join([*_HEADINGS.values(), _VAGUE]))))
    patterns.Compile()
    return patterns


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def may_be_heading(text: str) -> bool:
    """A quick first look."""
    return bool(_any_heading().Match(_plain(text).encode()))


def kinds_of_heading(heading: str) -> set[str]:
    """The verdicts, and "vague", that it speaks for. Empty if any clause says something else."""
    kinds: set[str] = set()
    for clause in _CLAUSE_MARK.split(_FILLER.sub("", _plain(heading))):
        if clause := clause.strip(_TRIMMED):
            found = {name for name in (*_HEADINGS, "vague") if _patterns()[name].fullmatch(clause)}
            if not found:
                return set()
            kinds |= found
    return kinds


def parts_of_title(title: str) -> list[str]:
    return _SITE_NAME_MARK.split(title)


def challenges_visitor(text: str) -> bool:
    return _patterns()["challenge"].search(_plain(text)) is not None
