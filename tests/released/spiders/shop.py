"""The user's spider whose task the released data folder holds half done."""

from streamspider import Spider

spider = Spider("shop")


@spider.stage
def shelves(response):
    for link in response.css("a"):
        yield response.follow(link, shelf, meta={"shelf": link.text})


@spider.stage
def shelf(response):
    for place, link in enumerate(response.css("a")):
        yield response.follow(
            link,
            product,
            context={"place": place},
            form={"currency": "¥"},
            headers={"X-Team": "shop"},
            key="priced",
        )


@spider.stage
def product(response):
    yield {"name": response.css("h1").text, "sizes": [1, 2.5, None], **response.context}
