"""A shop whose products need a login, and whose sessions expire on request."""

import itertools
from urllib.parse import parse_qs

from tests.support.crawling import links
from tests.support.webserver import Answer

LOGIN_PAGE = """<title>Log in</title><form id="login" method="post" action="/login">
<input type="hidden" name="token" value="t0k3n"><input name="user"><input name="password"></form>"""


class Members:
    """`refusal` is what a stranger gets: "next", "plain" (both redirects), "inline" or a status."""

    def __init__(self, site, products=12, refusal="next", lasts=None):
        self.site, self.password, self.logins, self.orders = site, "secret", 0, 0
        self._refusal, self._lasts = refusal, lasts
        self._sessions, self._numbers = {}, itertools.count()
        self.names = sorted(f"Tea {number}" for number in range(products))
        paths = [f"/p/{number}" for number in range(products)]
        self.url = self.private("/", links(*paths).replace("<a ", '<a class="product" '))
        for number, path in enumerate(paths):
            self.private(path, f"<h1>Tea {number}</h1>")
        site.route("/login", self._login)

    def expire(self):
        self._sessions.clear()

    def private(self, path, answer):
        def serve(visit):
            if not self._is_member(visit):
                return self._refuse(path)
            self._sessions[self._cookie(visit)] += 1
            return answer(visit) if callable(answer) else Answer(answer)

        return self.site.route(path, serve)

    def _cookie(self, visit):
        return (visit.headers["Cookie"] or "").removeprefix("id=")

    def _is_member(self, visit):
        pages = self._sessions.get(self._cookie(visit))
        return pages is not None and (self._lasts is None or pages < self._lasts)

    def _refuse(self, path):
        if self._refusal in ("next", "plain"):
            query = f"?next={path}" if self._refusal == "next" else ""
            return Answer("", 302, {"Location": f"/login{query}"})
        return Answer(LOGIN_PAGE, 200 if self._refusal == "inline" else self._refusal)

    def _login(self, visit):
        if visit.method == "GET":
            # As in Django's admin, which forgets where a member wanted to go.
            member = self._is_member(visit)
            return Answer("", 302, {"Location": "/welcome"}) if member else Answer(LOGIN_PAGE)
        self.logins += 1
        form = parse_qs(visit.body.decode())
        if (form.get("password"), form.get("token")) != ([self.password], ["t0k3n"]):
            return Answer(LOGIN_PAGE)
        self._sessions[name := str(next(self._numbers))] = 0
        return Answer("<title>Welcome</title>", headers={"Set-Cookie": f"id={name}; Path=/"})
