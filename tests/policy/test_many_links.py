"""A page's links are judged and keyed together, with the result that each gets alone."""

from hypothesis import given, settings
from hypothesis import strategies as st

from streamspider.config.settings import TaskOptions
from streamspider.frontier.domains.entries import link_key, link_keys
from streamspider.parse.robots import Robots
from streamspider.policy.links import LinkPolicy, Referrer
from streamspider.policy.scope import marks_of, marks_of_all, seed_marks

ORIGINS = [
    "http://a.test",
    "https://a.test",
    "http://a.test:81",
    "http://b.a.test",
    "http://a.testb",
]
PATHS = [
    "/",
    "/docs/",
    "/docs/a",
    "/private/a",
    "/x/x/x/x/x/x",
    "/calendar/2150/01",
    "/?a=1&a=1&a=1",
]
ROBOTS = Robots.parse(b"User-agent: *\nDisallow: /private/", "streamspider")
url = st.builds(str.__add__, st.sampled_from(ORIGINS), st.sampled_from(PATHS))
patterns = st.sampled_from([(), (), ("docs",)])
options = st.builds(
    TaskOptions,
    scope=st.sampled_from(["site", "domain", "prefix", "any"]),
    include=patterns,
    exclude=patterns,
    max_depth=st.sampled_from([None, 1, 2]),
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(options, url, url, st.lists(url, max_size=12), st.sampled_from([None, ROBOTS]))
def test_links_are_refused_together_as_they_are_one_by_one(options, seed, page, urls, robots):
    policy, referrer = LinkPolicy(options), Referrer.at(page, 1, robots)
    marks = marks_of_all(urls, options.scope)
    assert marks == {mark for one in urls for mark in marks_of(one, options.scope)}

    scope = marks.intersection(seed_marks(seed, options.scope))
    alone = {one: why for one in urls if (why := policy.refusal(one, scope, referrer))}
    assert policy.refusals(urls, scope, referrer) == alone


def test_links_get_the_keys_that_redis_already_holds_for_them():
    urls = [origin + path for origin in ORIGINS for path in PATHS]
    assert list(link_keys(urls)) == [link_key(one) for one in urls]
