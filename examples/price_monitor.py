"""A price monitor. Each run prints the products that are new, changed or gone since the last.

streamspider crawl https://shop.example/ --spider examples/price_monitor.py --watch shop --changes
"""

from streamspider import Spider

spider = Spider("prices")


@spider.stage
def listing(response):
    yield from response.follow_all(response.css("li.product a"), product)
    yield from response.follow_all(response.css("nav.categories a, a.next"), listing)


@spider.stage(key="sku")
def product(response):
    price = float(response.css(".price::text").re_first(r"\d[\d,]*\.?\d*").replace(",", ""))
    yield {"sku": response.css("[data-sku]").attr("data-sku"), "price": price}
