from streamspider import Render, Spider

spider = Spider("clicking")


@spider.stage(render=Render(click="button.more"))
def posts(response):
    yield from response.follow_all(response.css("a"))
    yield from ({"title": title.text} for title in response.css(".post h2"))
