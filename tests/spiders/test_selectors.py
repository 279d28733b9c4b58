"""Selectors, against parsel where the two are meant to agree."""

import gzip
import json
import pickle
import re

import parsel
import pytest

from streamspider import Element, Request, Response, Selection
from streamspider.model import HttpResponse
from tests.support.shared import shared

A = "http://a.test"
SHOP = """<!doctype html><html><head><title>Tea &amp; more</title>
<script type="application/ld+json">{"name":  "a  <b> &amp;",\n "price": 3}</script></head><body>
<div id="all" class="list wide"><h1>Teas <small>(2)</small> today</h1><!-- cached -->
<div class="tea" data-sku="1"><a href="/green" title="a, b::text">Green <b>tea</b></a>
<p>Price: £12.50&nbsp;<i>was £15.00</i></p></div>
<div class="tea sold" data-sku="2"><a href="black?x=1&amp;y=2">Black</a><p>Price: £9</p>
<img src="/b.png" alt=""><button @click="buy">Buy</button></div></div>
<pre>one
  <b>two</b>\tthree</pre><a class="next" href="?page=2">Next »</a></body></html>"""
FEED = """<?xml version="1.0"?>
<rss xmlns:dc="urn:dc" xmlns:media="urn:media"><channel><title>News</title>
<item><title>A <![CDATA[<b> & c]]>!</title><link>http://a.test/1?a=1&amp;b=2</link>
<pubDate>Mon</pubDate><guid isPermaLink="false">1</guid><dc:creator>Ann</dc:creator>
<media:title>Photo</media:title><enclosure url="/1.mp3"/><div>6</div></item>
<item><title>D&#13;</title><link>http://a.test/2</link></item></channel></rss>"""
SITEMAP = """<urlset xmlns="urn:map" xmlns:image="urn:image">
<url><loc> http://a.test/1 </loc><image:image><image:loc>/i.png</image:loc></image:image></url>
<url><loc>http://a.test/2</loc></url></urlset>"""


def page(body=SHOP, content_type="text/html; charset=utf-8"):
    body = body.encode() if isinstance(body, str) else body
    reply = HttpResponse(200, [("content-type", content_type)], b"", 0, 0)
    return Response(Request(A + "/shop/"), reply, body)


def urls(requests):
    return [request.url.removeprefix(A) for request in requests]


@pytest.mark.parametrize(
    "code",
    [
        *(
            f"s.css({selector!r}).getall()"
            for selector in [
                *("h1::text", "h1 ::text", "h1 *::text", "h1 > ::text", "*::text", "::text"),
                *("p::text, h1::text", "a::attr(href), b::text, h1", "A::TEXT", " a::text "),
                *("a::attr('href')", ".tea ::attr(data-sku)", "img::attr(alt)", "a::attr(no)"),
                *("a:contains('Next')::attr(href)", ".tea:not(:contains(Green)) a", "h1 + ::text"),
                *('[title="a, b::text"]', '[title="a, b::text"]::text', ".tea:has(img) p::text"),
                *(".tea[data-sku!='1'] a::text", "script::text"),
            ]
        ),
        *(
            f"s.xpath({expression!r}).getall()"
            for expression in [
                *("//a/@href", "//h1/node()", "count(//a)", "boolean(//a)", "string(//none)"),
                *("//comment()", "normalize-space(//h1)", "body/a/text()", "./head/title"),
                *('//*[has-class("tea", "sold")]/@data-sku', r'//a[re:test(@href, "\d$")]/text()'),
            ]
        ),
        "s.css('h9::text').get(), s.css('h9').get(default='-'), s.css('h9').extract_first('-')",
        "s.css('a::text').extract(), s.css('a').extract_first(), s.css('a')[0].extract()",
        "s.css('a').attrib, s.css('h9').attrib, s.css('div')[0].attrib, s.css('button').attrib",
        r"s.css('p::text').re(r'£([\d.]+)'), s.css('p').re(r'(\d+)\.(\d+)'), s.css('p').re(r'\d')",
        r"s.css('p').re(r'(?P<extract>\d+)(\.)?'), s.css('p').re_first(r'50.')",
        "s.css('a').re('&.*')",
        r"s.css('p').re_first('x', default=0), s.css('p::text')[1].re_first(re.compile(r'\d'))",
        "s.css('.tea').css('a::text').getall(), s.css('.tea').xpath('./p/i/text()').get()",
        "s.xpath('//div[@data-sku]')[1:].css('::attr(data-sku)').getall()",
        "s.css('a')[::-1].xpath('@href').getall(), s.css('a::text')[-1].get()",
        "[(a.css('a::attr(href)').get(), a.css('::text').getall()) for a in s.css('a')]",
        "[p.css('div i::text').getall() for p in s.css('p')]",
        "[text.get() for text in s.css('p ::text')], s.css('b')[0].xpath('//title/text()').get()",
        "s.xpath('//*[@data-sku=$n]/a/text()', n=2).get()",
        "s.css('a').xpath('.=$t', t='Black').re('.')",
        "s.css('pre').xpath('string()').get()",
    ],
)
def test_html_reads_as_in_scrapy(code):
    assert eval(code, {"s": page(), "re": re}) == eval(code, {"s": parsel.Selector(SHOP), "re": re})


def test_real_pages_read_as_in_scrapy():
    """The parsers mend broken markup differently, so a few results may differ."""
    selectors = [
        *("title::text", "h1 ::text", "p::text", "h1::text, h2::text", "div p *::text"),
        *("a::attr(href)", "a:contains('e')::attr(href)", "li:nth-child(2) > a::text"),
        *("meta[property^='og:']::attr(content)", "script[type='application/ld+json']::text"),
    ]
    agreed = []
    for file in sorted(shared("conformance").glob("*/html/*.gz"))[::8]:
        ours = page(gzip.decompress(file.read_bytes()), "text/html")
        theirs = parsel.Selector(ours.text)
        agreed += [ours.css(one).getall() == theirs.css(one).getall() for one in selectors]
    assert len(agreed) > 300
    assert sum(agreed) > 0.98 * len(agreed)


def test_real_feeds_and_sitemaps_read_as_in_scrapy():
    folder = shared("conformance/sitemaps")
    files = [*folder.glob("sitemap-*.xml"), *folder.glob("*-sitemap.xml"), folder / "feed.rss"]
    assert len(files) > 5
    for file in files:
        ours = page(file.read_bytes(), "application/xml")
        theirs = parsel.Selector(body=file.read_bytes(), type="xml")
        expected = theirs.xpath("//*[name()='loc' or name()='link']/text()").getall()
        assert ours.css("loc::text, link::text").getall() == expected != [], file.name


def test_the_earlier_forms_give_what_they_gave():
    response = page()
    assert response.css("p").texts == ["Price: £12.50 was £15.00", "Price: £9"]
    assert response.xpath("//b/text()") == ["tea", "two"]
    assert json.dumps(response.xpath("//img/@src") + response.xpath("count(//b)")) == (
        '["/b.png", 2.0]'
    )
    assert response.xpath("1 = 1")[0] is True
    assert isinstance(response.xpath("//a")[0], Element)
    assert response.css(".tea")[0].css("div") == []
    assert response.css("p")[0].css("#all i").text == "was £15.00"


def test_the_forms_mix():
    response = page()
    assert isinstance(response.css("a")[:1], Selection)
    assert response.xpath("//a")[1:].attr("href") == "black?x=1&y=2"
    assert response.css("h1::text").texts == ["Teas", "today"]
    assert response.css("a[href$='GREEN' i]::text").get() == "Green "
    assert response.css("button::attr(@click)").get() == "buy"
    assert type(response.css("a::text").get()) is str


def test_the_exact_text_is_within_reach():
    response = page()
    data = response.css("script[type='application/ld+json']::text").get()
    assert json.loads(data) == {"name": "a  <b> &amp;", "price": 3}
    assert response.css("pre").xpath("string()").get() == "one\n  two\tthree"


def test_a_table_has_the_body_that_a_browser_gives_it():
    response = page("<table><tr><td>1</table>")
    assert response.css("table > tr") == []
    assert response.css("table tr ::text") == response.xpath("//tbody/tr/td/text()") == ["1"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("s.css('a::before')", 'invalid CSS selector "a::before"'),
        ("s.css('a::text b')", 'invalid CSS selector "a::text b"'),
        ("s.css('a::attr()')", r'invalid CSS selector "a::attr\(\)"'),
        ("s.css('a::text,')", "invalid CSS selector"),
        ("s.css('a[')", "invalid CSS selector"),
        ("s.xpath('//a[')", r"in the XPath '//a\['"),
        ("s.css('a::text').css('b')", "'Green ', not an element"),
        ("s.follow(s.xpath('count(//a)'))", "a link is text"),
        ("s.follow_all()", "one of links, css= and xpath="),
        ("s.follow_all([], css='a')", "one of links, css= and xpath="),
    ],
)
def test_a_mistake_is_named(code, message):
    with pytest.raises((ValueError, TypeError), match=message):
        eval(code, {"s": page()})


def test_any_result_can_be_followed():
    response = page()
    every = ["/green", "/shop/black?x=1&y=2", "/shop/?page=2"]
    hrefs = response.css("a::attr(href)")
    for links in hrefs, hrefs.getall(), response.xpath("//a"), response.xpath("//a/@href"):
        assert urls(response.follow_all(links)) == every
        assert urls(map(response.follow, [links, links[1:], links[2]])) == every
        assert response.follow(links[:0]) is None
    assert urls(response.follow_all(css="a")) == urls(response.follow_all(xpath="//@href")) == every


def test_urljoin_heeds_the_base_and_changes_nothing_else():
    assert page().urljoin("a b?utm_source=x#top") == A + "/shop/a b?utm_source=x#top"
    assert page("<base href=/b/>").urljoin(" x\n") == A + "/b/x"
    assert page().urljoin(None) is None


@pytest.mark.parametrize(
    "code",
    [
        "s.css('item > title::text, link::text, pubDate::text').getall()",
        "s.css('guid[isPermaLink=false]::attr(isPermaLink)').get(), s.css('guid').attrib",
        "s.xpath('channel/item[2]/link/text()').get(), s.xpath('//item').xpath('title').re('D')",
        "s.xpath('//d:creator/text()', namespaces={'d': 'urn:dc'}).getall()",
        "s.xpath('//div div 2 * count(//item/*) + count(//item[link and div])').get()",
        "s.xpath('//*[local-name()=\"pubDate\"]/following-sibling::guid/attribute::*').getall()",
        "s.xpath('//item[title != $link]/link[. != \"link\"]/text()', link='x').getall()",
    ],
)
def test_xml_reads_as_in_scrapy(code):
    theirs = eval(code, {"s": parsel.Selector(FEED, type="xml")})
    assert eval(code, {"s": page(FEED, "application/rss+xml")}) == theirs


@pytest.mark.parametrize("label", ["text/xml", "text/html", "text/plain", ""])
def test_xml_names_are_taken_as_they_read(label):
    feed, sitemap = page(FEED, label), page(SITEMAP, label)
    assert feed.css("pubdate").texts == feed.xpath("//pubdate/text()") == ["Mon"]
    assert feed.css("guid[ispermalink]").attr("ispermalink") == "false"
    assert feed.css(r"dc\:creator").texts == feed.xpath("//dc:creator/text()") == ["Ann"]
    assert feed.css("dc|creator::text") == feed.css(r"dc\:creator::text") == ["Ann"]
    assert feed.css("dc|creator").texts == ["Ann"]
    assert feed.css("link").get() == "<link>http://a.test/1?a=1&amp;b=2</link>"
    assert urls(feed.follow_all(css="link, enclosure")) == ["/1?a=1&b=2", "/1.mp3", "/2"]
    assert urls(sitemap.follow_all(xpath="/urlset/url/loc")) == ["/1", "/2"]
    assert len(sitemap.xpath("//s:loc", namespaces={"s": "urn:map"})) == 2


@pytest.mark.parametrize(
    "body",
    [
        "\ufeff\r\n<?xml version='1.0'?><rss><t>é &amp; x</t><link>2</link></rss>",
        "<rss><t>&eacute; & x\x0c</t><link>2</link></rss>",
        "<rss><t>é &#38; x<br></t></p></div><x:y a=1 a='2' b/><link>2</link>",
        "<br /><b>Warning</b><?xml version='1.0'?><rss><t>é &amp; x</t><link>2</link></rss>1 < 2",
        "<?xml version='1.0' encoding='latin1'?><r><t>é &amp; x</t><link>2</link></r>".encode("l1"),
        "<?xml version='1.0'?><rss><t>é &amp; x</t><link>2</link></rss>".encode("utf-16"),
    ],
)
def test_xml_as_servers_send_it_loses_nothing(body):
    assert page(body, "text/xml").css("t::text, link::text") == ["é & x", "2"]


def test_an_entity_of_a_dtd_is_left_as_text():
    body = '<!DOCTYPE r [<!ENTITY e "expanded">]><r>&e;</r>'
    assert page(body, "text/xml").css("r::text") == ["&e;"]


def test_html_that_is_labelled_xml_stays_html():
    assert page("<html><P>a<p>b", "text/xml").css("body > p").texts == ["a", "b"]


def test_selected_text_is_pickled_as_a_plain_string():
    text = page().xpath("//a/@href")[0]
    assert pickle.dumps(text).count(b"streamspider") == 0
    assert pickle.loads(pickle.dumps(text)) == text
