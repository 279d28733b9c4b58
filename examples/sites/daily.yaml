# Every key but `start` may be left out. Try changes with:
#   streamspider site test examples/sites/daily.yaml https://news.example.com/news/1.html
name: daily
start: [https://news.example.com/]
every: 15m
timezone: Asia/Shanghai
delay: 2
follow: ['/list/']
articles: ['/news/\d+\.html']
fields:
  title: h1
  text: div.story
  published: span.time
  source: {css: span.from, regex: '来源：(.+)'}
  section: {xpath: '//meta[@name="section"]', attr: content}
remove: [div.advert]
next_page: a.next
