"""Products behind a login form. When the session expires, the spider logs in again.

export SHOP_URL=https://shop.example/ SHOP_USER=ann SHOP_PASSWORD=…
streamspider crawl "$SHOP_URL" --spider examples/login_spider.py
"""

import os
from urllib.parse import urljoin

import lxml.html
import requests

from streamspider import LoggedOut, Response, Spider

spider = Spider("members")


@spider.session
def log_in():
    session, url = requests.Session(), urljoin(os.environ["SHOP_URL"], "/login")
    form = lxml.html.fromstring(session.get(url, timeout=10).content).forms[0]
    account = {"user": os.environ["SHOP_USER"], "password": os.environ["SHOP_PASSWORD"]}
    session.post(url, {**form.fields, **account}, timeout=10).raise_for_status()
    return session


def check_login(response: Response):
    if response.status in (401, 403) or response.css("form#login"):
        raise LoggedOut("the shop asks for a login")


@spider.stage(errors=True)
def listing(response: Response):
    check_login(response)
    yield from response.follow_all(response.css("a.product"), product)


@spider.stage(errors=True)
def product(response: Response):
    check_login(response)
    if not response.error:
        yield {"name": response.css("h1").text}
