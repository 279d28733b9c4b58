import requests
from requests.adapters import HTTPAdapter
from requests.auth import HTTPDigestAuth

from streamspider.model import Fault
from tests.support.webserver import Answer


def test_a_session_keeps_its_auth_cookies_headers_hooks_and_adapters(connect, site):
    class Signing(HTTPAdapter):
        def add_headers(self, request, **_):
            request.headers["X-Signed"] = "yes"

    session, texts = requests.Session(), []
    session.auth = ("a", "b")
    session.headers["User-Agent"] = "mine"
    session.cookies.set("login", "1")
    session.mount("http://", Signing())
    session.hooks["response"].append(lambda response, **_: texts.append(response.text))
    response = connect(session=session)(site.page("/", "ok"), headers={"Cookie": "task=2"})
    sent = site.visits[0].headers
    assert (response.raw, texts) == (b"ok", ["ok"])
    assert (sent["Authorization"], sent["User-Agent"]) == ("Basic YTpi", "mine")
    assert (sent["Cookie"], sent["X-Signed"]) == ("login=1; task=2", "yes")


def test_digest_auth_answers_the_challenge(connect, site):
    challenge = Answer("", 401, {"WWW-Authenticate": 'Digest realm="r", nonce="n", qop="auth"'})
    url = site.route("/", lambda v: Answer("in") if v.headers["Authorization"] else challenge)
    session = requests.Session()
    session.auth = HTTPDigestAuth("a", "b")
    assert connect(session=session)(url).raw == b"in"


def test_requests_made_by_auth_are_guarded(connect, site):
    outcomes = []

    def auth(request):
        try:
            with requests.Session() as own:
                own.trust_env = False
                outcomes.append(own.get(site.url("/token")).status_code)
        except requests.ConnectionError:
            outcomes.append("refused")
            raise
        return request

    session = requests.Session()
    session.auth = auth
    assert connect(session=session)(site.url(), allow_private=False).fault is Fault.PRIVATE_ADDRESS
    assert (outcomes, site.connections) == (["refused"], 0)
