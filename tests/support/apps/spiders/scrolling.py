from streamspider import Render, Spider

spider = Spider("scrolling")


@spider.stage(render=Render(scroll=True))
def posts(response):
    yield from response.follow_all(response.css("a"))
    yield from ({"title": title.text} for title in response.css(".post h2"))
