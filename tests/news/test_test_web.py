import pytest

from tests.support.testweb import newssite
from tests.support.waiting import wait_for
from tests.support.webserver import Answer

ARTICLES = 20
RULES = r"""
name: daily
every: 15m                      # or a cron expression
timezone: Asia/Shanghai
connections: 1                  # more lets several machines share one big site
follow: ['/list/']              # regular expressions on the URL
articles: ['/news/\d+\.html']
fields: {title: h1, text: div.story, published: span.time, source: span.from}
remove: [div.advert]
"""


@pytest.mark.parametrize("rules", [RULES, ""], ids=["rules", "start only"])
def test_a_site_added_to_a_running_job_gives_each_true_article_and_no_list(rig, site, rules):
    content = newssite.Site(ARTICLES, 0, "http://127.3.0.200")
    for path in content.paths:
        site.route(path, lambda visit, path=path: Answer(content.body(1, path, gzip=False)))
    site.page("/robots.txt", "User-agent: *\nDisallow: /private/", content_type="text/plain")
    rig.start()
    rig.client.add_site(f"start: [{site.url()}]\ndelay: 0\n{rules}")
    wait_for(lambda: len(rig.pages()) >= len(content.paths))
    stored = {
        item.url: {name: item.fields[name] for name in ("title", "published", "source", "text")}
        for item in rig.client.items()
    }
    assert stored == {
        site.url(newssite.article_path(n)): newssite.article(1, n) for n in range(ARTICLES)
    }
