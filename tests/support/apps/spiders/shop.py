from streamspider import Spider

spider = Spider("shop")


@spider.stage
def products(response):
    yield from response.follow_all(response.css("nav a, a[rel=next]"))
    yield from response.follow_all(response.css("a.product"), product)


@spider.stage
def product(response):
    yield {"name": response.css("h1").text, "price": response.css(".price").text}
