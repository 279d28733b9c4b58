from streamspider import Spider

spider = Spider("recipes")


@spider.stage
def page(response):
    yield from response.follow_all(response.css("a"))
    for article in response.css("article"):
        yield {"name": article.css("h1").text, "minutes": article.css(".minutes").text}
