"""A small news site, and a Redis whose append-only file can be cut."""

from tests.news.rounds import links, story

KEEP_LOG = ("--appendonly", "yes", "--appendfsync", "always")


def serve_news(site, names, delay=0):
    """Gives the address of a list of these stories."""
    paths = [f"/news/{name}.html" for name in names]
    for name, path in zip(names, paths, strict=True):
        site.page(path, story(f"day {name} at {site.host}"), delay=delay)
    return site.page("/", links(*paths))


def _file(redis):
    (file,) = redis.folder.glob("appendonlydir/*.incr.aof")
    return file


def saved_bytes(redis):
    return _file(redis).stat().st_size


def crash(redis, keep):
    """Redis comes back with only this many bytes of its append-only file."""
    redis.kill()
    with _file(redis).open("r+b") as file:
        file.truncate(keep)
    redis.start()
