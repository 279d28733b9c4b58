"""Every post of a list that loads more as it is scrolled.

streamspider crawl https://feed.example/ --spider examples/endless_list.py
"""

from streamspider import Render, Spider

spider = Spider("endless_list")


@spider.stage(render=Render(wait_for=".post", scroll=True))
def feed(response):
    for post in response.css(".post"):
        yield {"title": post.css("h2::text").get()}
